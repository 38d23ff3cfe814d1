"""The probability that a composition is a ferro- or ferrimagnet at all.

Extra trees learn it from labelled compounds, and from unlabelled ones as weak negatives, since few
of all the compounds that have been made are ferromagnets. The unlabelled ones are dealt into parts
by chemical system. Each tree sees one part, and a composition asks only the trees that did not see
its own, so no compound is judged by its own guessed label.
"""

import zlib
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from curie_lib.inputs.compositions import composition_keys, share_matrix
from curie_lib.inputs.own_tables import COMPILED, magnets, nonferromagnets
from curie_lib.inputs.reports import TEXT_MINED, YOURS
from curie_lib.prediction.model.features import MAGNETIC, Encoder
from curie_lib.prediction.model.trees import Trees

N_PARTS = 4
N_TREES, N_FOLD_TREES = 32, 8  # for each part
UNLABELLED_WEIGHT = 0.3
NO_CURIE_POINT = "no Curie point"  # the kind of a training row at 0 K


def order_labels(
    training: pd.DataFrame, your_others: Iterable[str]
) -> tuple[pd.Series, pd.DataFrame]:
    """The known ferromagnets and non-ferromagnets: a user's, a training table's and our own.

    A user's word overrules our list of non-ferromagnets, and that overrules the table. A
    composition with both forms stands on both sides. A text-mined Tc is too often a Néel point to
    be a label.
    """
    ordered = training["tc"] > 0
    others = pd.concat(
        [
            pd.DataFrame({"formula": list(your_others), "source": YOURS}, dtype=object),
            nonferromagnets().assign(source=COMPILED),
            training.loc[~ordered, ["formula", "source"]],
        ],
        ignore_index=True,
    ).fillna({"kind": NO_CURIE_POINT, "other_form": ""})
    others = others[~composition_keys(others["formula"]).duplicated()].reset_index(drop=True)
    overruled = composition_keys(others["formula"])[others["published_tc_is"] != "the other form"]
    claimed = pd.concat([training[ordered & (training["source"] != TEXT_MINED)], magnets()])
    keys = composition_keys(claimed["formula"])
    stands = ~keys.duplicated() & (~keys.isin(overruled) | (claimed["source"] == YOURS).to_numpy())
    return claimed["formula"][stands], others[["formula", "kind", "t_neel", "other_form", "source"]]


def _hashes(shares: csr_array) -> np.ndarray:
    """A number for each row's chemical system, the same on every machine."""
    elements, starts = shares.indices.astype(np.uint8).tobytes(), shares.indptr.tolist()
    return np.array([zlib.crc32(elements[a:b]) for a, b in pairwise(starts)], np.int64)


def _vote(trees: Trees, X: np.ndarray, part: np.ndarray) -> np.ndarray:
    """The log-odds of the mean vote among the trees that did not see each row's part."""
    by_part = trees.votes(X).reshape(len(X), N_PARTS, -1).mean(axis=2)
    vote = (by_part.sum(axis=1) - by_part[np.arange(len(X)), part]) / (N_PARTS - 1)
    return np.log((vote + 0.02) / (1.02 - vote))


class OrderModel(NamedTuple):
    """The trees, and the line that turns the log-odds of their vote into calibrated log-odds."""

    encoder: Encoder
    trees: Trees
    slope: float
    intercept: float

    @classmethod
    def fit(
        cls,
        ferromagnets: Iterable[str],
        others: Iterable[str],
        unlabelled: Iterable[str] = (),
        *,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> "OrderModel":
        """Learn from three lists of formulas.

        The probabilities are calibrated on the labelled compounds that have a magnetic element,
        with whole chemical systems held out.
        """
        from sklearn.linear_model import LogisticRegression

        groups = [list(formulas) for formulas in (ferromagnets, others, unlabelled)]
        group = np.repeat([0, 1, 2], list(map(len, groups)))
        shares = share_matrix(sum(groups, []))
        encoder = Encoder.fit(shares)
        X, labelled, hashes = encoder(shares), group < 2, _hashes(shares)
        part, fold = hashes % N_PARTS, hashes // N_PARTS % 3
        weight = np.where(labelled, 1, UNLABELLED_WEIGHT)

        def grow(rows: np.ndarray, n_trees: int) -> Trees:
            options = {"n_estimators": n_trees, "max_features": 0.15, "n_jobs": n_jobs}
            seen = (rows & (labelled | (part == k)) for k in range(N_PARTS))
            return Trees.join(
                [
                    Trees.grow(X[r], group[r] == 0, weight[r], random_state=seed + k, **options)
                    for k, r in enumerate(seen)
                ]
            )

        scored, votes = labelled & (shares @ MAGNETIC > 0), np.zeros(len(X))
        for k in range(3):
            test = scored & (fold == k)
            votes[test] = _vote(grow(fold != k, N_FOLD_TREES), X[test], part[test])
        line = LogisticRegression().fit(votes[scored, None], group[scored] == 0)
        trees = grow(np.ones(len(X), bool), N_TREES)
        return cls(encoder, trees, float(line.coef_[0, 0]), float(line.intercept_[0]))

    def probability(self, shares: csr_array, X: np.ndarray | None = None) -> np.ndarray:
        """The probability of ferromagnetic order for each row of `shares`, encoded as `X`."""
        votes = _vote(
            self.trees, self.encoder(shares) if X is None else X, _hashes(shares) % N_PARTS
        )
        return 1 / (1 + np.exp(-self.slope * votes - self.intercept))
