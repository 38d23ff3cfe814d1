"""Predict each training row from its nearest neighbours; see `doubt_rows`."""

import numpy as np

from curie_lib._compiled import compiled

LANES = 64  # neighbourhoods that are solved side by side, in the processor's vector units


@compiled()
def covariances(similarity: np.ndarray, witnesses: np.ndarray) -> np.ndarray:
    """The similarities within each row's neighbourhood, in which the row itself comes last.

    The shape is (blocks, k + 1, k + 1, LANES), and only the lower triangles are filled.
    """
    n, k = witnesses.shape
    among = np.zeros((-(-n // LANES), k + 1, k + 1, LANES), similarity.dtype)
    for row in range(n):
        block, lane = divmod(row, LANES)
        for i in range(k + 1):
            member = witnesses[row, i] if i < k else row
            for j in range(i):
                among[block, i, j, lane] = similarity[member, witnesses[row, j]]
    return among


@compiled(error_model="numpy")
def predict_from_witnesses(
    among: np.ndarray, witnesses: np.ndarray, z: np.ndarray, noise: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's mean and variance, given the targets `z` of its witnesses, with their `noise`.

    The covariance is the similarity plus 1, which gives each neighbourhood a mean of its own.
    We write the targets as one more row below that matrix, and eliminate the witnesses one by one.
    That leaves the variance in the row's own diagonal entry, and minus its mean just below.
    """
    n, k = witnesses.shape
    mean, variance, matrix = np.empty(n), np.empty(n), np.empty((k + 2, k + 1, LANES))
    for block in range(len(among)):
        rows = np.minimum(block * LANES + np.arange(LANES), n - 1)
        for i in range(k + 1):
            for j in range(i):
                for lane in range(LANES):
                    matrix[i, j, lane] = among[block, i, j, lane] + 1.0
        for j in range(k):
            for lane in range(LANES):
                witness = witnesses[rows[lane], j]
                matrix[j, j, lane], matrix[k + 1, j, lane] = 2 + noise[witness], z[witness]
        matrix[k, k], matrix[k + 1, k] = 2, 0
        _eliminate(matrix)
        for lane in range(min(LANES, n - block * LANES)):
            mean[rows[lane]], variance[rows[lane]] = -matrix[k + 1, k, lane], matrix[k, k, lane]
    return mean, variance


@compiled(error_model="numpy")
def _eliminate(matrix: np.ndarray) -> None:
    """Symmetric Gaussian elimination of all columns but the last, in the lower triangle."""
    n_rows, n_columns, n_lanes = matrix.shape
    factor = np.empty(n_lanes)
    for pivot in range(n_columns - 1):
        for j in range(pivot + 1, n_columns):
            for lane in range(n_lanes):
                factor[lane] = matrix[j, pivot, lane] / matrix[pivot, pivot, lane]
            for i in range(j, n_rows):
                for lane in range(n_lanes):
                    matrix[i, j, lane] -= factor[lane] * matrix[i, pivot, lane]
