"""Weighted distances between compounds, for the predictor's kernel and its gradient."""

from typing import Any

import numpy as np
from numba import njit

from curie_lib._compiled import compiled

BLOCK = 2048  # compounds of `b` at a time


@njit(inline="always")
def _term(a: np.ndarray, b: np.ndarray, u: np.ndarray, v: np.ndarray, left: np.ndarray) -> Any:
    """What the first of the features `left` adds; nothing, if there is none."""
    f, x = (left[0], a[left[0]]) if len(left) else (0, np.float32(0))
    return x, b[f], u[f], v[f] * (x + x)


@njit(inline="always")
def _added(sums: Any, term: Any, j: int) -> Any:
    x, column, u, v = term
    return sums[0] + u * (abs(x - column[j]) - abs(column[j])), sums[1] - v * column[j]


@compiled()
def add_terms(
    a: np.ndarray, b: np.ndarray, u: np.ndarray, v: np.ndarray, d1: np.ndarray, d2: np.ndarray
) -> None:
    """The loop of `Kernel.distances`, to the last bit, in blocks that stay in the fastest cache."""
    for start in range(0, b.shape[1], BLOCK):
        block = np.uint64(start), np.uint64(min(start + BLOCK, b.shape[1]))
        for i in range(len(a)):
            row1, row2, active = d1[i], d2[i], np.flatnonzero(a[i])
            for k in range(0, len(active), 4):  # four features a pass: memory sets the pace
                p, q = _term(a[i], b, u, v, active[k:]), _term(a[i], b, u, v, active[k + 1 :])
                r, s = _term(a[i], b, u, v, active[k + 2 :]), _term(a[i], b, u, v, active[k + 3 :])
                for j in range(block[0], block[1]):
                    sums = _added(_added((row1[j], row2[j]), p, j), q, j)
                    row1[j], row2[j] = _added(_added(sums, r, j), s, j)


@compiled(fastmath=True)
def gap_sums(b: np.ndarray, w1: np.ndarray, w2: np.ndarray) -> np.ndarray:
    """For each feature (row of `b`), the sums over all pairs of w1 |gap| and of w2 gap².

    Both weights are symmetric. So a compound whose feature is zero, as most are, is passed over,
    and the other compound of each of its pairs counts that pair twice.
    """
    sums = np.zeros((2, len(b)))
    for i in range(b.shape[1]):
        for f in range(len(b)):
            value, sum1, sum2 = b[f, i], np.float32(0), np.float32(0)
            if value == 0:
                continue
            for j in range(b.shape[1]):
                gap = abs(value - b[f, j])
                counted = gap + gap if b[f, j] == 0 else gap
                sum1 += w1[i, j] * counted
                sum2 += w2[i, j] * counted * gap
            sums[0, f] += sum1
            sums[1, f] += sum2
    return sums
