"""Send rows down many trees that are laid end to end in plain arrays."""

from functools import cache
from typing import Any

import numpy as np

from curie_lib._compiled import compiled

LEAF = 255


def leaf_values(
    columns: np.ndarray, roots: np.ndarray, feature: np.ndarray, value: np.ndarray, skip: np.ndarray
) -> np.ndarray:
    """Each tree's prediction for each row, of shape (n_trees, n_rows); see `Trees`.

    `columns` has a row for each feature. The rows go down a tree together and part at each node,
    since one row alone would wait on a mispredicted branch at every step.
    """
    n = columns.shape[1]
    out, rows = np.empty((len(roots), n), np.float32), np.arange(n).astype(np.uint32)
    for t in range(len(roots)):
        # Each entry is a node, and the stretch of `rows` that has reached it.
        pending: list[Any] = [(roots[t], 0, n)]
        while pending:
            node, start, stop = pending.pop()
            while feature[node] != LEAF:
                column, part, n_left = columns[feature[node]], rows[start:stop], np.uint64(0)
                for j in range(len(part)):
                    part[j], part[n_left] = part[n_left], part[j]
                    n_left += np.uint64(column[part[n_left]] <= value[node])
                middle, right = start + np.int64(n_left), node + np.int64(skip[node])
                if start < middle < stop:
                    pending.append((right, middle, stop))
                node, stop = (node + 1, middle) if n_left else (right, stop)
            for j in range(start, stop):
                out[t, rows[j]] = value[node]
    return out


@cache
def compiled_leaf_values() -> Any:
    """`leaf_values`, compiled on first use."""
    return compiled()(leaf_values)
