"""Learn a kernel from the leave-one-out error, which has a closed form, on small batches."""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from curie_lib._compiled.distances import gap_sums
from curie_lib.prediction.model.kernel import LEAST_NOISE, Kernel
from curie_lib.support.numerics import largest

N_STEPS = 300
LEARNING_RATE = 0.12
# A batch is the nearest neighbours of a few random compounds. Smaller patches predict as well, but
# give a smoother kernel, which overshoots more in the gaps of a series.
N_PATCHES, PATCH_SIZE = 2, 64


def loss_gradient(
    theta: np.ndarray, X: np.ndarray, z: np.ndarray, cost: np.ndarray, weight: np.ndarray
) -> np.ndarray:
    """The gradient in `theta` of sum(cost * sqrt(r² + 0.03²)), r the leave-one-out residuals.

    With P the inverse of kernel plus noise, r_i = (P z)_i / P_ii. The noise of each row follows
    from the `weight` of its evidence.
    """
    kernel = Kernel.from_vector(theta)
    s, (d1, d2) = kernel.share, kernel.distances(X, X)
    rough, decay = np.exp(-d1), np.exp(-d2)
    smooth = (1 + d2) * decay
    identity = np.eye(len(z), dtype=X.dtype)
    noise = kernel.row_noise(weight).astype(X.dtype)
    covariance = s * rough + (1 - s) * smooth + np.diag(noise)
    P = cho_solve(cho_factor(covariance.T, check_finite=False), identity.T, check_finite=False).T
    alpha, diagonal = P @ z, P.diagonal()
    r = alpha / diagonal
    pull = cost * r / np.sqrt(r**2 + 0.03**2) / diagonal
    W = (P * (pull * r)) @ P - np.outer(P @ pull, alpha)  # the gradient in the kernel matrix
    W = (W + W.T) / 2
    sums = gap_sums(np.ascontiguousarray(X.T), -s * W * rough, (s - 1) * W * decay)
    by_share = s * (1 - s) * np.sum(W * (rough - smooth))
    by_row_noise = (noise - LEAST_NOISE) * W.diagonal()
    by_numbers = [by_share, by_row_noise.sum(), -by_row_noise @ np.log(weight)]
    return np.concatenate([kernel.u * sums[0], kernel.v * sums[1], by_numbers])


def learn_kernel(X: np.ndarray, root_tc: np.ndarray, weight: np.ndarray, *, seed: int) -> Kernel:
    """Learn a kernel by Adam, starting from equal weights on the standardised features `X`.

    Batches are patches of similar compounds, because a prediction rests on its near neighbours.
    """
    rng, (n_rows, n_features) = np.random.default_rng(seed), X.shape
    scale = root_tc.std() or 1.0
    z = ((root_tc - root_tc.mean()) / scale).astype(np.float32)
    # An error in √Tc costs 2√Tc in Tc, and less if the value itself may be wrong.
    cost = ((root_tc / scale).clip(0.3) * weight.clip(max=1)).astype(np.float32)
    start = np.log([1.5 / n_features, 0.5 / np.sqrt(n_features)]).repeat(n_features)
    theta = np.append(start, [0.0, np.log(0.01), 1.0])
    momentum, variance = np.zeros_like(theta), np.zeros_like(theta)
    columns = np.asfortranarray(X)
    magnitudes = abs(columns)
    for step in range(1, N_STEPS + 1):
        centres = X[rng.integers(n_rows, size=N_PATCHES)]
        kernel = Kernel.from_vector(theta)
        sizes = np.tile(magnitudes @ kernel.u, (2, 1))  # right for d1; d2 is not used
        distance = kernel.distances(centres, columns, sizes)[0]
        batch = np.unique(largest(-distance, min(PATCH_SIZE, n_rows)))
        gradient = loss_gradient(theta, X[batch], z[batch], cost[batch], weight[batch])
        momentum += 0.1 * (gradient - momentum)
        variance += 0.01 * (gradient**2 - variance)
        rate = LEARNING_RATE * min(1, 2 * (1 - (step - 1) / N_STEPS))
        spread = np.sqrt(variance / (1 - 0.99**step)) + 1e-3
        theta -= rate * momentum / (1 - 0.9**step) / spread
    return Kernel.from_vector(theta)
