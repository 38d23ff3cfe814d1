"""The chances that a composition is a ferro- or ferrimagnet, an antiferromagnet, or neither.

Extra trees learn them from labelled compounds. Unlabelled ones form a fourth class, since few of
all the compounds that have been made are ferromagnets. A logistic regression turns the trees' votes
into calibrated probabilities.

A doping series puts many nearly equal rows in the table, but is only one piece of evidence. So each
tree sees only some of the chemical families, and the rows of a large system weigh less.

The unlabelled compounds are dealt into parts by chemical system. Each tree sees one part, and a
composition asks only the trees that did not see its own, so none is judged by a guess at it.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from curie_lib.prediction.model.features import MAGNETIC
from curie_lib.prediction.model.labels import system_numbers
from curie_lib.prediction.model.trees import Trees

UNLABELLED = 3  # the class after FERRO, ANTIFERRO and NEITHER
UNLABELLED_WEIGHT = 0.3
SEEN_FAMILIES = 0.8  # the share that each tree sees
DRAWN = 0.15  # the share of the features that a node chooses from
N_PARTS = 4
N_TREES, N_FOLD_TREES = 128, 48
N_FOLDS = 3


def _log_votes(trees: Trees, X: np.ndarray, part: np.ndarray) -> np.ndarray:
    """The logarithm of each class's share of the votes, among the trees that may be asked."""
    votes = trees.votes(X)
    votes[part[:, None] == np.arange(votes.shape[1]) % N_PARTS] = -1
    counts = np.column_stack([(votes == k).sum(axis=1) for k in range(UNLABELLED + 1)])
    return np.log(counts / counts.sum(axis=1, keepdims=True) + 0.02)


class OrderModel(NamedTuple):
    """The trees, and the logistic regression on their votes."""

    trees: Trees
    slopes: np.ndarray
    intercepts: np.ndarray

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        shares: csr_array,
        classes: np.ndarray,
        *,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> "OrderModel":
        """Learn the `classes` of the compounds with the features `X` and the `shares`.

        The probabilities are calibrated on the labelled compounds that have a magnetic element,
        with whole chemical systems held out.
        """
        from joblib import Parallel, delayed
        from sklearn.linear_model import LogisticRegression

        labelled, hashes = classes != UNLABELLED, system_numbers(shares)
        part, fold = hashes % N_PARTS, hashes // N_PARTS % N_FOLDS
        system = np.unique(hashes, return_inverse=True)[1]
        family = np.unique(system_numbers(shares, one_rare_earth=True), return_inverse=True)[1]
        system_size = np.bincount(system, labelled)[system].clip(1)
        weight = np.where(labelled, system_size**-0.5, UNLABELLED_WEIGHT)
        X, members = np.ascontiguousarray(X), np.eye(UNLABELLED + 1)[classes]

        def grow_tree(rows: np.ndarray, k: int) -> Trees:
            rng = np.random.default_rng([seed, k])
            seen = rng.random(family.max() + 1) < SEEN_FAMILIES
            rows = rows & np.where(labelled, seen[family], part == k % N_PARTS)
            return Trees.grow_one(X, members, weight, np.flatnonzero(rows), DRAWN, seed=rng)

        def grow(rows: np.ndarray, n_trees: int) -> Trees:
            jobs = (delayed(grow_tree)(rows, k) for k in range(n_trees))
            return Trees.join(Parallel(n_jobs, require="sharedmem")(jobs))

        scored = labelled & (shares @ MAGNETIC > 0)
        votes = np.zeros((len(X), UNLABELLED + 1))
        for k in range(N_FOLDS):
            test = scored & (fold == k)
            votes[test] = _log_votes(grow(fold != k, N_FOLD_TREES), X[test], part[test])
        fitted = LogisticRegression(C=10, max_iter=500).fit(votes[scored], classes[scored])
        return cls(grow(np.ones(len(X), bool), N_TREES), fitted.coef_, fitted.intercept_)

    def chances(self, X: np.ndarray, shares: csr_array) -> np.ndarray:
        """The probabilities of FERRO, ANTIFERRO and NEITHER, of shape (n_compounds, 3)."""
        votes = _log_votes(self.trees, X, system_numbers(shares) % N_PARTS)
        odds = np.exp(np.einsum("ij,kj->ik", votes, self.slopes) + self.intercepts)
        return odds / odds.sum(axis=1, keepdims=True)
