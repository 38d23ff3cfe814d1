"""The listed compounds that an answer cites: the nearest magnets and non-ferromagnets."""

from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from curie_lib.inputs.compositions import equal_among
from curie_lib.inputs.elements import SYMBOLS
from curie_lib.inputs.reports import MEASURED, source_kind
from curie_lib.prediction.model.features import Encoder

N_NEAREST = 3
SURE = 0.97  # of p_ferro; a listed non-ferromagnet stays below it, even one with two forms


@cache
def _mark(source: str) -> str:
    """What to say after a value that is no curated measurement."""
    return "" if (kind := source_kind(source)) in ("", MEASURED) else f", {kind}"


def elements_among(shares: csr_array, which: np.ndarray) -> list[str]:
    """For each row, its elements among those that `which` flags."""
    names = [""] * shares.shape[0]
    for i in np.flatnonzero(shares @ which):
        columns = shares.indices[shares.indptr[i] : shares.indptr[i + 1]]
        names[i] = ", ".join(SYMBOLS[j] for j in columns if which[j])
    return names


class Evidence:
    """Names the rows of a `training` table, and the `others`, which have the `shares`."""

    def __init__(
        self, training: pd.DataFrame, others: pd.DataFrame, shares: csr_array, encoder: Encoder
    ) -> None:
        rows = zip(*(training[name].tolist() for name in ("formula", "tc", "source")), strict=True)
        self._magnets = [
            tc > 0 and f"{name} ({tc:.4g} K{_mark(source)})" for name, tc, source in rows
        ]
        self._others, self._shares, self._encoder = others, shares, encoder

    def nearest_magnets(self, neighbours: np.ndarray) -> list[str]:
        """Name the first few magnets in each row of training positions, with their Tc."""
        names = self._magnets
        return [
            "; ".join([str(names[j]) for j in row if names[j]][:N_NEAREST])
            for row in neighbours.tolist()
        ]

    @cached_property
    def _described(self) -> tuple[np.ndarray, np.ndarray]:
        """The others' features; and each one's entry, other form, source and name, then blanks."""
        columns = (
            self._others[c].tolist() for c in ("formula", "kind", "t_neel", "other_form", "source")
        )
        rows = []
        for formula, kind, t_neel, other_form, source in zip(*columns, strict=True):
            neel = f", Néel point about {t_neel:g} K" if t_neel > 0 else ""
            entry = f"{kind}{neel}, {source or 'training table'}"
            rows.append((entry, other_form, source, f"{formula} ({entry})"))
        return self._encoder(self._shares), np.array([*rows, ("",) * 4], object)

    def nonferromagnets(
        self, shares: csr_array, X: np.ndarray, p_ferro: np.ndarray
    ) -> pd.DataFrame:
        """Each composition's own entry among the non-ferromagnets, and the nearest two of them."""
        found = np.full((len(X), 4), "", object)
        if (doubted := np.flatnonzero(p_ferro < SURE)).size:
            listed, words = self._described
            distances = (-2 * X[doubted]) @ listed.T
            distances += (listed**2).sum(axis=1)
            nearest = np.empty((len(doubted), 2), int)
            for column in nearest.T:
                column[:] = distances.argmin(axis=1)
                distances[np.arange(len(doubted)), column] = np.inf
            found[doubted] = words[equal_among(shares[doubted], self._shares, nearest)]
            found[doubted, 3] = words[nearest[:, 0], 3] + " and " + words[nearest[:, 1], 3]
        return pd.DataFrame(
            found, columns=["entry", "other_form", "entry_source", "evidence"], dtype=object
        )
