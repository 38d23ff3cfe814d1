"""Extremely randomised trees (extra trees), kept as four plain arrays that a file can hold."""

from typing import Any, NamedTuple

import numpy as np

from curie_lib._compiled import worth_compiling
from curie_lib._compiled.trees import LEAF, compiled_leaf_values, leaf_values

DRAWN = 0.3  # the share of the features that a node of a regression tree chooses from
POOL = 4096  # the random numbers that the nodes of one tree share


class Trees(NamedTuple):
    """The nodes of all trees, end to end. A node's left child is the next node."""

    roots: np.ndarray
    feature: np.ndarray  # the column that a node asks about, or LEAF
    value: np.ndarray  # a node's threshold, or a leaf's prediction
    skip: np.ndarray  # how far on a node's right child is

    @classmethod
    def grow(
        cls, X: np.ndarray, y: np.ndarray, *, n_trees: int, seed: int, n_jobs: int | None = None
    ) -> "Trees":
        """Grow regression trees on all rows of `X`."""
        from joblib import Parallel, delayed

        X, rows, weights = np.ascontiguousarray(X), np.arange(len(X)), np.ones(len(X))
        jobs = (
            delayed(cls.grow_one)(X, y[:, None], weights, rows, DRAWN, seed=[seed, k])
            for k in range(n_trees)
        )
        return cls.join(Parallel(n_jobs, require="sharedmem")(jobs))

    @classmethod
    def grow_one(
        cls,
        X: np.ndarray,
        targets: np.ndarray,
        weights: np.ndarray,
        rows: np.ndarray,
        drawn: float,
        *,
        seed: Any,
    ) -> "Trees":
        """Grow one tree on at most 32,768 `rows` of `X`, which has at most 254 columns.

        Each node draws the share `drawn` of the features, cuts each at a random value, and keeps
        the cut that lowers the weighted squared error of the `targets` most. With one column of
        targets, a leaf answers with their mean. With one for each class, 1 for its members and 0
        for the rest, that error is the Gini impurity, and a leaf answers with its heaviest class.
        """
        from curie_lib._compiled.growing import grow_tree

        if not len(rows):  # the compiled code checks no bounds
            raise ValueError("There are no compounds to learn from.")
        rng = np.random.default_rng(seed)
        feature, cuts, skip, means = grow_tree(
            np.ascontiguousarray(X, np.float32),
            np.array(targets, np.float64, order="C"),
            weights.astype(np.float32),
            rows.astype(np.uint32),
            drawn,
            rng.random(POOL + X.shape[1], np.float32),
            rng.integers(POOL, size=(2 * len(rows), 2)),
        )
        answers = means[:, 0] if targets.shape[1] == 1 else means.argmax(axis=1)
        value = np.where(feature == LEAF, answers, cuts).astype(np.float32)
        return cls(np.zeros(1, np.int64), feature, value, skip)

    @classmethod
    def join(cls, parts: list["Trees"]) -> "Trees":
        """The trees of all `parts`, in order."""
        starts = np.cumsum([0, *(len(part.value) for part in parts)])
        moved = [part._replace(roots=part.roots + starts[k]) for k, part in enumerate(parts)]
        return cls(*map(np.concatenate, zip(*moved, strict=True)))

    def check(self, n_columns: int) -> None:
        """Raise ValueError unless every path runs forward, through real columns, to a leaf."""
        n, inner = len(self.feature), self.feature != LEAF
        right = np.arange(n, dtype=np.int32) + self.skip
        wrong = inner & ((self.feature >= n_columns) | (self.skip < 2) | (right >= n))
        if wrong.any() or len(self.value) != n or not 0 <= self.roots.min() <= self.roots.max() < n:
            raise ValueError("its trees are broken")

    def votes(self, X: np.ndarray) -> np.ndarray:
        """Each tree's prediction for each row of the float32 array `X`: (n_rows, n_trees)."""
        walk = compiled_leaf_values() if worth_compiling(len(X)) else leaf_values
        return np.ascontiguousarray(walk(np.ascontiguousarray(X.T), *self).T, float)
