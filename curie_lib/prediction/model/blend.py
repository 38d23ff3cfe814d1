"""A robust Gaussian process and extra trees, both fitted to √Tc, and their blend."""

from typing import NamedTuple

import numpy as np

from curie_lib.prediction.model.doubt import N_ROUNDS, Doubt, doubt_rows
from curie_lib.prediction.model.kernel import ROWS, Kernel
from curie_lib.prediction.model.trees import Trees
from curie_lib.support.numerics import largest, solve_positive

N_TREES = 64
MAX_LEAVES = 1_500_000  # a larger table gets fewer trees, so that its model stays small
N_NEIGHBOURS = 8


def process_weight(distance: np.ndarray) -> np.ndarray:
    """The process's share of the blend, at a `distance` from the nearest training compound.

    The process is better within a listed series, and the trees far from all data.
    """
    return np.interp(distance, [0, 0.3], [0.9, 0.35])


class Estimate(NamedTuple):
    """What the two models say of some compounds. Temperatures are in √K."""

    root_tc: np.ndarray  # the blend of the next two
    process: np.ndarray
    trees: np.ndarray
    tree_spread: np.ndarray
    local_error: np.ndarray  # how badly the process predicts the compound's neighbours
    roughness: np.ndarray  # the same for their wider surroundings, in K
    reach: np.ndarray  # the distance to a neighbour plus its noise, for the best of them
    neighbours: np.ndarray  # their positions in the training set, nearest first
    distances: np.ndarray  # 1 - their similarity

    @classmethod
    def join(cls, parts: list["Estimate"]) -> "Estimate":
        """The rows of all `parts`, in order, with one neighbour each: tiny fits have no more."""
        parts = [
            part._replace(neighbours=part.neighbours[:, :1], distances=part.distances[:, :1])
            for part in parts
        ]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


class Blend(NamedTuple):
    """Both models, fitted to the rows `X`."""

    X: np.ndarray
    kernel: Kernel
    mean: float
    alpha: np.ndarray
    doubt: Doubt
    trees: Trees

    @classmethod
    def fit(
        cls,
        X: np.ndarray,
        root_tc: np.ndarray,
        weight: np.ndarray,
        kernel: Kernel,
        *,
        seed: int,
        n_trees: int = N_TREES,
        rounds: int = N_ROUNDS,
        n_jobs: int | None = None,
    ) -> "Blend":
        """Fit the float32 rows `X`, whose evidence has a `weight`, after `rounds` of doubt.

        A tree repeats its training values exactly, errors included. So the trees are grown on what
        the process makes of those values.
        """
        mean, covariance = float(root_tc.mean()), kernel.among(X)
        doubt = doubt_rows(
            covariance, root_tc - mean, kernel.row_noise(weight), weight, rounds=rounds
        )
        covariance[np.diag_indices(len(X))] += doubt.noise
        alpha = solve_positive(covariance, root_tc - mean)
        del covariance
        smoothed, n_trees = root_tc - doubt.noise * alpha, min(n_trees, MAX_LEAVES // len(X))
        trees = Trees.grow(X, smoothed, n_trees=n_trees, seed=seed, n_jobs=n_jobs)
        return cls(np.asfortranarray(X), kernel, mean, alpha, doubt, trees)

    def estimate(self, X: np.ndarray) -> Estimate:
        """Predict the rows of `X`."""
        votes = np.sort(self.trees.votes(X), axis=1)
        quarter = votes.shape[1] // 4
        trees = votes[:, quarter : votes.shape[1] - quarter].mean(axis=1)

        sizes, k = self.kernel.sizes(self.X), min(N_NEIGHBOURS, len(self.X))
        process, distances = np.empty(len(X)), np.empty((len(X), k))
        neighbours = np.empty((len(X), k), int)
        for rows in (slice(start, start + ROWS) for start in range(0, len(X), ROWS)):
            similarity = self.kernel(X[rows], self.X, sizes)
            process[rows] = self.mean + np.einsum("ij,j->i", similarity.astype(float), self.alpha)
            neighbours[rows] = largest(similarity, k)
            distances[rows] = (1 - np.take_along_axis(similarity, neighbours[rows], 1)).clip(0)
        reaches = distances + self.doubt.noise[neighbours]
        errors = abs(self.doubt.residuals[neighbours])
        local_error = (errors / reaches**2).sum(axis=1) / (1 / reaches**2).sum(axis=1)
        reach = reaches.min(axis=1)
        roughness = self.doubt.roughness[neighbours].mean(axis=1)
        signs = votes.std(axis=1), local_error, roughness, reach
        share = process_weight(distances[:, 0])
        root_tc = (share * process + (1 - share) * trees).clip(0)
        return Estimate(root_tc, process, trees, *signs, neighbours, distances)
