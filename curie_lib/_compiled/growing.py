"""Grow one extremely randomised tree (Geurts et al., 2006); see `Trees.grow_one`.

scikit-learn scores the drawn features one after another. We score all features of a row at once,
in the processor's vector units, and only then pass over those that were not drawn. That is more
arithmetic, but a fraction of the time.
"""

from typing import Any

import numpy as np
from numba import njit

from curie_lib._compiled import compiled
from curie_lib._compiled.trees import LEAF


@njit(inline="always")
def _four(rows: np.ndarray, j: int) -> Any:
    """The next four rows, since memory sets the pace of a pass. The last stands in for any lack."""
    last = len(rows) - 1
    return rows[j], rows[min(j + 1, last)], rows[min(j + 2, last)], rows[min(j + 3, last)]


@compiled(error_model="numpy")
def _cuts(X: np.ndarray, rows: np.ndarray, draws: np.ndarray, out: np.ndarray) -> None:
    """Write each feature's least and greatest value, and a random cut between them, to `out`."""
    low, high, cut = out[0], out[1], out[2]
    low[:], high[:] = np.inf, -np.inf
    for j in range(0, len(rows), 4):
        a, b, c, d = _four(rows, j)
        for f in range(len(cut)):
            values = X[a, f], X[b, f], X[c, f], X[d, f]
            low[f], high[f] = min(low[f], *values), max(high[f], *values)
    for f in range(len(cut)):
        drawn = low[f] + draws[f] * (high[f] - low[f])
        cut[f] = drawn if drawn < high[f] else low[f]  # rounding must not leave one side empty


@compiled(error_model="numpy")
def _sum_left(
    X: np.ndarray, rows: np.ndarray, amounts: np.ndarray, cut: np.ndarray, sums: np.ndarray
) -> None:
    """For each column of `amounts` and each feature, sum the rows to the left of the `cut`."""
    sums[:] = zero = np.float32(0)
    for j in range(0, len(rows), 4):
        a, b, c, d = _four(rows, j)
        for k in range(len(sums)):
            of_a = amounts[a, k]
            of_b = amounts[b, k] if b != a else zero
            of_c = amounts[c, k] if c != b else zero
            of_d = amounts[d, k] if d != c else zero
            for f in range(len(cut)):
                total = sums[k, f] + (of_a if X[a, f] <= cut[f] else zero)
                total += of_b if X[b, f] <= cut[f] else zero
                total += of_c if X[c, f] <= cut[f] else zero
                sums[k, f] = total + (of_d if X[d, f] <= cut[f] else zero)


@compiled(error_model="numpy")
def _best(
    ranges: np.ndarray, sums: np.ndarray, weight: float, draws: np.ndarray, share: float
) -> int:
    """The drawn feature whose cut lowers the squared error most, or LEAF if all are constant.

    A feature is drawn if its entry in `draws` is below `share`. If none of those varies, the one
    with the next lowest entry is taken. The entries also break ties, which small nodes are full of.
    """
    low, high, merit, left = ranges[0], ranges[1], ranges[3], sums[-1]
    merit[:] = 0
    for k in range(len(sums) - 1):
        for f in range(len(merit)):
            merit[f] += sums[k, f] ** 2
    for f in range(len(merit)):
        gain = merit[f] / (left[f] * max(weight - left[f], np.float32(1e-6) * weight))
        gain *= np.float32(1) + np.float32(1e-3) * draws[f]
        if low[f] == high[f]:
            merit[f] = -2  # below every feature that varies
        elif draws[f] < share:
            merit[f] = gain
        else:
            merit[f] = -draws[f]  # below every feature that was drawn
    best = merit.argmax()
    return best if low[best] < high[best] else LEAF


@compiled(error_model="numpy")
def grow_tree(
    X: np.ndarray,
    targets: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    share: float,
    pool: np.ndarray,
    offsets: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Each node's feature, cut, step to its right child and mean targets, as `Trees` orders them.

    The `rows` are split until a node's targets are equal. A node takes its random numbers from the
    `pool`, at its two `offsets`, which is much faster than drawing new ones.
    """
    n_targets, size = targets.shape[1], 2 * len(rows)
    feature, cuts = np.full(size, LEAF, np.uint8), np.zeros(size, np.float32)
    skip, means = np.zeros(size, np.uint16), np.zeros((size, n_targets))
    amounts = np.empty((len(X), n_targets + 1), np.float32)
    ranges = np.empty((4, X.shape[1]), np.float32)
    sums = np.empty((n_targets + 1, X.shape[1]), np.float32)
    node, pending = -1, [(0, len(rows), -1)]
    while pending:
        start, stop, parent = pending.pop()
        node, part = node + 1, rows[start:stop]
        if parent >= 0:
            skip[parent] = node - parent
        weight, is_pure = np.float32(0), True
        for row in part:
            weight += weights[row]
            for k in range(n_targets):
                means[node, k] += weights[row] * targets[row, k]
                is_pure &= targets[row, k] == targets[part[0], k]
        for k in range(n_targets):
            means[node, k] /= weight
        if is_pure:
            continue
        for row in part:
            amounts[row, -1] = weights[row]
            for k in range(n_targets):
                amounts[row, k] = weights[row] * (targets[row, k] - means[node, k])
        _cuts(X, part, pool[offsets[node, 0] :], ranges)
        _sum_left(X, part, amounts, ranges[2], sums)
        f = _best(ranges, sums, weight, pool[offsets[node, 1] :], np.float32(share))
        if f == LEAF:
            continue
        feature[node], cuts[node], n_left = f, ranges[2, f], 0
        for j in range(len(part)):
            part[j], part[n_left] = part[n_left], part[j]
            n_left += X[part[n_left], f] <= cuts[node]
        pending.append((start + n_left, stop, node))
        pending.append((start, start + n_left, -1))
    n = node + 1
    return feature[:n], cuts[:n], skip[:n], means[:n]
