"""Doubt a training row that its neighbours contradict.

Each row starts with the noise that its evidence calls for. That noise is taken to follow Student's
t distribution, whose long tails allow for a mistyped formula or another kind of transition. A few
rounds of expectation-maximisation then give more noise to the rows that lie far from what the
others predict. Such a row stays in the fit, but no longer bends the curve.

A row is predicted from its nearest neighbours alone. That gives nearly the same residuals as all
rows do, and spares an inversion of the whole kernel matrix in every round.
"""

from typing import NamedTuple

import numpy as np

from curie_lib.inputs.forms import AGREEMENT
from curie_lib.support.numerics import largest

DEGREES_OF_FREEDOM = 3  # for a row with the weight of one report, or less
N_ROUNDS = 4
SET_ASIDE = 5  # multiplies the noise of a doubted row, which would otherwise still leave a dent
N_WITNESSES = 32  # the neighbours that a row is predicted from
MEDIAN_CHI_SQUARED = 0.455  # the median of a squared standard normal variable


class Doubt(NamedTuple):
    """What the neighbours say of each training row. Temperatures are in √K."""

    noise: np.ndarray  # the variance that the row is fitted with, in the kernel's units
    residuals: np.ndarray  # its value minus what the neighbours predict
    doubted: np.ndarray  # whether the fit comes out far from its value
    roughness: np.ndarray  # the amplitude among its neighbours alone
    amplitude: float  # turns the kernel's units into K


def doubt_rows(
    similarity: np.ndarray,
    z: np.ndarray,
    noise: np.ndarray,
    weight: np.ndarray,
    *,
    rounds: int = N_ROUNDS,
) -> Doubt:
    """Revise the `noise` of the centred targets `z`, given the kernel matrix `similarity`.

    A gross error is unlikely where several reports agree, so the tails shorten with the `weight`.
    """
    from curie_lib._compiled.neighbourhoods import covariances, predict_from_witnesses

    if len(z) == 1:  # as in an inner fold of a table with two rows
        return Doubt(noise, z, np.zeros(1, bool), np.ones(1), 1.0)
    witnesses = _witnesses(similarity)
    among, prior = covariances(similarity, witnesses), noise
    # Two agreeing reports give 24 degrees of freedom, which is close to normal noise.
    freedom = DEGREES_OF_FREEDOM * weight.clip(1) ** 3
    for done in range(rounds + 1):
        predicted, variance = predict_from_witnesses(among, witnesses, z, noise)
        residuals, variance = z - predicted, variance.clip(0)
        squares = residuals**2 / (variance + noise) / MEDIAN_CHI_SQUARED
        amplitude, roughness = float(np.median(squares)), np.median(squares[witnesses], axis=1)
        as_noise = noise / (variance + noise)  # the part of a residual that is put down to noise
        if done < rounds:
            # Where the neighbours are hard to predict too, a large residual need be no mistake.
            scale = roughness.clip(max(amplitude, 1e-6))
            expected = (as_noise * residuals) ** 2 / scale + as_noise * variance
            noise = (freedom * prior + expected) / (freedom + 1)
    doubted = (abs(as_noise * residuals) > AGREEMENT) & (rounds > 0)
    return Doubt(
        np.where(doubted, SET_ASIDE * noise, noise), residuals, doubted, roughness, amplitude
    )


def _witnesses(similarity: np.ndarray) -> np.ndarray:
    """The positions of each row's nearest other rows."""
    k, found = min(N_WITNESSES, len(similarity) - 1), []
    for start in range(0, len(similarity), 64):
        block = similarity[start : start + 64].copy()
        np.fill_diagonal(block[:, start:], -1)
        found.append(largest(block, k))
    return np.vstack(found)
