"""A fitted model's answers: Tc, its interval, the probability of order, and a status."""

import copy
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from curie_lib.inputs.compositions import (
    composition_keys,
    equal_among,
    format_formula,
    is_among,
    share_matrix,
)
from curie_lib.inputs.elements import SYMBOLS
from curie_lib.inputs.formulas import as_written
from curie_lib.inputs.reports import YOURS
from curie_lib.prediction.model import status, storage
from curie_lib.prediction.model.arguments import (
    Formulas,
    as_list,
    compositions,
    read,
    training_table,
)
from curie_lib.prediction.model.blend import Blend, Estimate
from curie_lib.prediction.model.correction import Correction
from curie_lib.prediction.model.evidence import Evidence, elements_among
from curie_lib.prediction.model.features import MAGNETIC, Encoder, physics_features
from curie_lib.prediction.model.intervals import Calibration, check_level
from curie_lib.prediction.model.order import OrderModel, order_labels
from curie_lib.prediction.model.shells import can_order

SMALL_TABLE = 20
BLOCK = 2048  # compounds that one thread predicts at a time


class Predictor:
    """All that a fitted `CurieRegressor` can do. Unlike fitting, it needs no scikit-learn."""

    n_jobs: int | None = -1
    progress: bool = False
    training_: pd.DataFrame
    nonferromagnets_: list[str]
    unlabelled_: list[str]
    seed_: int
    encoder_: Encoder
    blend_: Blend
    calibration_: Calibration
    correction_: Correction

    def predict(self, formulas: Formulas) -> np.ndarray:
        """Tc (K) if the compound is ferro- or ferrimagnetic; 0 if nothing in it is magnetic.

        A formula that cannot be read raises a ValueError.
        """
        return self._in_blocks(self._numbers, formulas, 0.9)["tc"].to_numpy(copy=True)

    def predict_interval(self, formulas: Formulas, level: float = 0.9) -> np.ndarray:
        """Bounds (K) that hold the measured Tc with probability `level`, of shape (n, 2)."""
        rows = self._in_blocks(self._numbers, formulas, level)
        return rows[["tc_low", "tc_high"]].to_numpy(copy=True)

    def explain(
        self, formulas: Formulas, level: float = 0.9, *, between: tuple[float, float] | None = None
    ) -> pd.DataFrame:
        """Predict, and say how far to trust each prediction. No bad formula raises an error.

        Parameters
        ----------
        between : (low, high), optional
            Adds the column ``chance``: that it is a ferromagnet with a Tc (K) in this range.

        Returns
        -------
        pandas.DataFrame
            One row per formula, in order: the ``input``; the ``formula`` as it was read; ``tc``,
            ``tc_low`` and ``tc_high`` (K), empty if there is no Curie point to predict; the
            ``status`` (``ok``, ``unfamiliar``, ``nonmagnetic`` or ``unreadable``) and a ``note``
            on it; the listed value ``measured``, ``measured_min`` and ``measured_max`` (K) of a
            training compound; the ``nearest`` listed magnets; ``p_ferro``, the probability of
            ferro- or ferrimagnetic order; and the ``source`` of the listed value.
        """
        self._check_fitted()
        # The evidence, and with it `order_`, is made here, before several threads ask for it.
        explain = partial(self._explained, evidence=self._evidence, between=between)
        return self._in_blocks(explain, formulas, level).infer_objects()

    def with_measurements(self, formulas: Iterable[str], tc: Iterable[float]) -> Self:
        """A copy that is pulled onto your own samples, without a new fit; see `correction`.

        `tc` is in kelvin, and 0 marks a sample that is no ferromagnet. Your value becomes the
        listed one. For more than a few hundred compositions, fit a model instead.
        """
        self._check_fitted()
        yours = training_table(as_list(formulas), tc, source=YOURS)
        ordered, order = yours["tc"] > 0, self.order_
        model = copy.copy(self)
        model._forget("shares_", "labels_", "other_shares_", "_evidence")
        if (abs(order.probability(share_matrix(yours["formula"])) - ordered) > 0.1).any():
            model._forget("order_")  # it has something to learn
        earlier = pd.Series(self.nonferromagnets_, dtype=object)
        earlier = earlier[~is_among(earlier, yours["formula"])]
        model.nonferromagnets_ = [*earlier, *yours["formula"][~ordered]]

        # The fitted rows keep their places. Older reports are of other samples, so yours replace
        # them.
        both = pd.concat([self.training_, yours[ordered]])
        keys = composition_keys(both["formula"])
        table = both.set_axis(keys).groupby(level=0, sort=False).last()
        rows = np.union1d(
            self.correction_.rows, table.index.get_indexer(keys[len(self.training_) :])
        )
        model.training_ = table.reset_index(drop=True)
        model.blend_ = self.blend_.with_neighbours(self.encoder_(model.shares_))
        found = model.blend_.estimate(model.blend_.X[rows]).root_tc
        model.correction_ = Correction(rows, np.sqrt(table["tc"].to_numpy()[rows]) - found)
        return model

    def keep_labels(self, keep: Callable[[pd.Series], np.ndarray]) -> None:
        """Let ``p_ferro`` learn only from the formulas that `keep` flags, to test it on others."""
        (ferromagnets, others), unlabelled = self.labels_, pd.Series(self.unlabelled_, dtype=object)
        self._forget("order_", "other_shares_", "_evidence")
        self.labels_ = ferromagnets[keep(ferromagnets)], others[keep(others["formula"])]
        self.unlabelled_ = unlabelled[keep(unlabelled)].tolist()

    def save(self, path: str | Path) -> None:
        """Write the model to a ``.curie`` file, which `curie_lib.load_model` reads."""
        self._check_fitted()
        storage.save(self, Path(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Read a model that `save` wrote. A damaged file raises a ValueError."""
        model = cls()
        vars(model).update(storage.load(Path(path)))
        return model

    @cached_property
    def shares_(self) -> csr_array:
        """The training compounds as a `share_matrix`."""
        return share_matrix(self.training_["formula"])

    @property
    def magnets_(self) -> pd.DataFrame:
        """The rows of ``training_`` that have a Curie point."""
        return self.training_[self.training_["tc"] > 0]

    @property
    def elements_(self) -> list[str]:
        """The elements of the training compounds, in alphabetical order."""
        return sorted(SYMBOLS[j] for j in np.unique(self.shares_.indices))

    @cached_property
    def labels_(self) -> tuple[pd.Series, pd.DataFrame]:
        """The formulas of the known ferromagnets, and the table of the known non-ferromagnets."""
        return order_labels(self.training_, self.nonferromagnets_)

    @cached_property
    def order_(self) -> OrderModel:
        """The model behind ``p_ferro``, grown on first use since `predict` has no need of it."""
        if self.progress:
            print("Learning which compounds are ferromagnets at all.", file=sys.stderr)
        ferromagnets, others = self.labels_
        listed = pd.concat([self.training_["formula"], ferromagnets, others["formula"]])
        unlabelled = pd.Series(self.unlabelled_, dtype=object)
        unlabelled = unlabelled[~is_among(unlabelled, listed)]
        options: dict[str, Any] = {"seed": self.seed_, "n_jobs": self.n_jobs}
        return OrderModel.fit(ferromagnets, others["formula"], unlabelled, **options)

    @cached_property
    def other_shares_(self) -> csr_array:
        """The known non-ferromagnets as a `share_matrix`."""
        return share_matrix(self.labels_[1]["formula"])

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.training_, self.labels_[1], self.other_shares_, self.order_.encoder)

    def _forget(self, *names: str) -> None:
        """Drop cached properties, which are then worked out anew."""
        for name in names:
            vars(self).pop(name, None)

    def _check_fitted(self) -> None:
        """A model that was loaded or copied always is; `CurieRegressor` may not be."""

    def _in_blocks(
        self, describe: Callable[[list, float], pd.DataFrame], formulas: Formulas, level: float
    ) -> pd.DataFrame:
        """`describe` the formulas, block by block."""
        self._check_fitted()
        check_level(level)
        if len(items := as_list(formulas)) <= BLOCK:
            return describe(items, level)
        from joblib import Parallel, delayed
        from threadpoolctl import threadpool_limits

        from curie_lib.inputs.resources import progress_bar

        def counted(block: list) -> pd.DataFrame:
            rows = describe(block, level)
            bar.update(len(block))
            return rows

        blocks = (items[start : start + BLOCK] for start in range(0, len(items), BLOCK))
        bar = progress_bar(None, "Predicting", "formulas", show=self.progress, total=len(items))
        with bar, threadpool_limits(1, user_api="blas"):
            parts = Parallel(self.n_jobs, require="sharedmem")(map(delayed(counted), blocks))
        return pd.concat(parts, ignore_index=True)

    def _estimate(self, shares: csr_array, X: np.ndarray) -> tuple[Estimate, pd.DataFrame]:
        """The blend's estimate; and √Tc, its expected error, `can_order` and the listed values."""
        estimate = self.blend_.estimate(X)
        root, size = estimate.root_tc, self.calibration_.size(estimate)
        if len(self.correction_.rows):
            training = self.blend_.X, self.shares_
            shift, left = self.correction_.at(self.blend_.kernel, (X, shares), training)
            root, size = (root + shift).clip(0), size * left
        magnets = self.shares_[self.training_["tc"].to_numpy() > 0]
        listed = self.training_.reindex(equal_among(shares, self.shares_, estimate.neighbours))
        names = {"tc": "measured", "tc_min": "measured_min", "tc_max": "measured_max"}
        facts = listed.drop(columns="formula").rename(columns=names).reset_index(drop=True)
        can = can_order(shares, magnets, self.encoder_.properties)
        return estimate, facts.assign(root=root, size=size, can=can)

    def _bounded(self, facts: pd.DataFrame, level: float) -> pd.DataFrame:
        root, size, can = (facts[name].to_numpy() for name in ("root", "size", "can"))
        low, high = self.calibration_.interval(root, size, level).T
        # The model may doubt a listed value or one of its rivals, but the interval must hold them.
        low, high = np.fmin(low, facts["measured_min"]), np.fmax(high, facts["measured_max"])
        return pd.DataFrame({"tc": can * root**2, "tc_low": can * low, "tc_high": high})

    def _numbers(self, items: list, level: float) -> pd.DataFrame:
        shares = _shares(compositions(items))
        facts = self._estimate(shares, self.encoder_(shares))[1]
        return self._bounded(facts, level).head(len(items))

    def _explained(
        self, items: list, level: float, evidence: Evidence, between: tuple[float, float] | None
    ) -> pd.DataFrame:
        readings, errors = {}, {}
        for i, item in enumerate(items):
            try:
                readings[i] = read(item)
            except ValueError as error:
                errors[i] = str(error)
        shares = _shares([reading.fractions for reading in readings.values()])
        rows = self._judged(shares, level, evidence, between).head(len(readings))
        rows = rows.set_axis(list(readings))
        written = [
            as_written(items[i]) if isinstance(items[i], str) else format_formula(reading.fractions)
            for i, reading in readings.items()
        ]
        rows.insert(0, "formula", written)
        doubtful = [i for i, reading in readings.items() if reading.doubt]
        rows.loc[doubtful, "note"] = [
            f"{readings[i].doubt}; {rows.at[i, 'note']}" for i in doubtful
        ]
        rows.loc[doubtful, "status"] = rows.loc[doubtful, "status"].replace("ok", "unfamiliar")
        rows = rows.reindex(range(len(items)))
        rows.insert(0, "input", pd.Series(items, dtype=object))
        text = {"formula": "", "status": "unreadable", "note": errors, "nearest": "", "source": ""}
        return rows.astype(dict.fromkeys(text, object)).fillna(text)

    def _judged(
        self,
        shares: csr_array,
        level: float,
        evidence: Evidence,
        between: tuple[float, float] | None,
    ) -> pd.DataFrame:
        features = physics_features(shares, self.encoder_.properties)
        estimate, facts = self._estimate(shares, self.encoder_(shares, features))
        X = self.order_.encoder(shares, features)
        p_ferro = facts["can"].to_numpy() * self.order_.probability(shares, X)
        counts = np.bincount(self.shares_.indices, minlength=len(SYMBOLS))
        usual = self._bounded(facts, 0.9)  # the status does not depend on the level asked for
        facts = facts.join(usual).join(evidence.nonferromagnets(shares, X, p_ferro))
        # Where the usual form is no ferromagnet, another form makes the odds even at best.
        p_ferro = p_ferro.clip(max=np.where(facts["other_form"] != "", 0.5, 1))
        facts = facts.assign(
            p_ferro=p_ferro,
            source=facts["source"].fillna(""),
            inert=facts["can"] == 0,
            unusual=shares @ MAGNETIC == 0,
            far=(estimate.distance > self.calibration_.far) | (len(self.training_) < SMALL_TABLE),
            unseen=elements_among(shares, counts == 0),
            rare=elements_among(shares, counts < status.FEW_COMPOUNDS),
        )
        verdicts = status.judge(facts)
        numbers = usual if level == 0.9 else self._bounded(facts, level)
        numbers[verdicts["status"] == "nonmagnetic"] = np.nan
        # "Does not order" is no temperature, and a user's word on that outweighs a listed one.
        has_tc = (facts["measured"] > 0) & (facts["entry_source"] != YOURS)
        rows = pd.concat([numbers, verdicts, facts.filter(like="measured")[has_tc]], axis=1).assign(
            nearest=evidence.nearest_magnets(estimate.neighbours),
            p_ferro=p_ferro.round(3),
            source=facts["source"].where(has_tc, facts["entry_source"]),
        )
        if between is not None:
            spread = facts["root"].to_numpy(), facts["size"].to_numpy()
            above = [self.calibration_.chance_above(*spread, tc) for tc in between]
            rows["chance"] = p_ferro * (above[0] - above[1])
        return rows


def _shares(asked: Sequence[Mapping[str, float]]) -> csr_array:
    """A `share_matrix` with at least one row, so that an answer to no rows has its columns."""
    return share_matrix(asked or [{"Fe": 1.0}])
