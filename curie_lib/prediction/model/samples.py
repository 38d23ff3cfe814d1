"""A user's samples: kept raw, and applied in one way whatever their number."""

from collections import Counter

import numpy as np
import pandas as pd

from curie_lib.inputs.compositions import composition_keys, is_among, share_matrix
from curie_lib.inputs.datasets import merge_reports
from curie_lib.inputs.reports import YOURS
from curie_lib.prediction.model.arguments import (
    MAX_COMPOUNDS,
    check_memory,
    checked_temperatures,
    sure_formulas,
)
from curie_lib.prediction.model.background import NO_CURIE_POINT, kind_of_order
from curie_lib.prediction.model.bundle import Bundle, Samples, neel_features
from curie_lib.prediction.model.labels import ANTIFERRO, FERRO, NEITHER, Labels
from curie_lib.prediction.model.pull import Pull

COLUMNS = {"formula": object, "tc": float, "t_neel": float, "order": object, "name": object}
ORDERS = [
    "antiferromagnet",
    "paramagnet",
    "diamagnet",
    "spin glass",
    "superconductor",
    "non-magnetic",
]


def sample_table(samples: pd.DataFrame) -> pd.DataFrame:
    """Check a table of samples, and give it the `COLUMNS`. A doubted formula is left out."""
    if "formula" not in samples or not {"tc", "t_neel", "order"} & set(samples):
        raise ValueError(
            f"Samples need the columns formula and tc, t_neel or order; got {list(samples)}."
        )
    table = samples.reindex(columns=list(COLUMNS)).astype(COLUMNS).reset_index(drop=True)
    table = table.fillna({"order": "", "name": ""}).astype({"order": str, "name": str})
    if unknown := set(table["order"]) - {"", *ORDERS}:
        raise ValueError(
            f"A sample's order is {min(unknown)!r}. Leave it empty for a ferro- or ferrimagnet, "
            f"which needs its tc, or give one of: {', '.join(ORDERS)}."
        )
    is_other = table["t_neel"].notna() | (table["order"] != "")
    table["tc"] = table["tc"].mask(is_other & table["tc"].isna(), 0.0)
    table["order"] = table["order"].mask(
        (table["t_neel"] > 0) & (table["tc"] == 0), "antiferromagnet"
    )
    formulas = table["formula"].tolist()
    checked_temperatures(formulas, table["tc"], "tc")
    checked_temperatures(formulas, table["t_neel"].fillna(0), "t_neel")
    sure = sure_formulas(formulas)
    return table.loc[sure.index].assign(formula=sure).reset_index(drop=True)


def missing_samples(old: pd.DataFrame, new: pd.DataFrame, *, by_name: bool = False) -> int:
    """How many of the samples `old` are not among `new`. Each repeat counts.

    Two samples are the same if their composition, temperatures and order are, and if need be
    their name.
    """
    compared = ["tc", "t_neel", "order", "name"] if by_name else ["tc", "t_neel", "order"]

    def counted(samples: pd.DataFrame) -> Counter:
        values = samples[compared].fillna({"t_neel": 0}).round(6).itertuples(index=False, name=None)
        return Counter(zip(composition_keys(samples["formula"]), values, strict=True))

    return (counted(old) - counted(new)).total()


def no_samples() -> Samples:
    """The samples of a model that has been given none."""
    raw = pd.DataFrame(columns=list(COLUMNS)).astype(COLUMNS)
    return Samples(raw, Labels.of(raw[["formula"]]), None, None)


def majority_order(raw: pd.DataFrame) -> pd.Series:
    """Each sample's kind of order if most samples of its composition share it, and else NaN.

    In a tie, order wins over none, and ferromagnetic order over the other.
    """
    order = pd.Series(np.where(raw["tc"] > 0, FERRO, kind_of_order(raw["order"])), raw.index)
    keys = composition_keys(raw["formula"])
    votes = order.groupby([keys, order]).transform("size")
    leading = order.where(votes == votes.groupby(keys).transform("max"))
    winner = leading.groupby(keys).transform("min")  # FERRO < ANTIFERRO < NEITHER
    return order.where(order == winner)


def merged_values(raw: pd.DataFrame, column: str) -> pd.DataFrame:
    """The median and range of one kind of temperature, for each composition that has that order."""
    order = FERRO if column == "tc" else ANTIFERRO
    rows = raw[(majority_order(raw) == order) & (raw[column] > 0)]
    table = merge_reports(pd.DataFrame({"formula": rows["formula"], "tc": rows[column]}))
    table = table.assign(source=YOURS, doubted=False)
    return table.sort_values("formula", key=composition_keys, ignore_index=True)


def fit_samples(bundle: Bundle, raw: pd.DataFrame) -> Samples:
    """Apply a `sample_table` to a bundle, which must have its `order` if there are Néel points."""
    if raw.empty:
        return no_samples()
    if (n := composition_keys(raw["formula"]).nunique()) > MAX_COMPOUNDS:
        raise ValueError(
            f"The samples have {n:,} different compositions, and the limit is {MAX_COMPOUNDS:,}. "
            "Train on the families that you need."
        )
    check_memory(n)
    curie = neel = None
    if len(table := merged_values(raw, "tc")):
        shares = share_matrix(table["formula"])
        curie = Pull.fit(bundle.curie, table, shares, bundle.encoder(shares), _repeats(raw, "tc"))
    if raw["t_neel"].any() and len(table := merged_values(raw, "t_neel")):
        assert bundle.order is not None
        shares = share_matrix(table["formula"])
        root_tc = bundle.curie.blend.estimate(bundle.encoder(shares)).root_tc
        X = neel_features(bundle.order.encoder(shares), root_tc)
        neel = Pull.fit(bundle.order.neel, table, shares, X, _repeats(raw, "t_neel"))
    return Samples(raw, _labels(bundle, raw), curie, neel)


def _repeats(raw: pd.DataFrame, column: str) -> np.ndarray:
    """Deviations (√K) with the spread of one sample, from repeats of a composition.

    A value that stands twice may be one measurement given twice, so it counts once.
    """
    rows = raw[raw[column] > 0]
    rows = pd.DataFrame({"key": composition_keys(rows["formula"]), "tc": rows[column].to_numpy()})
    rows = rows.drop_duplicates()
    return np.sqrt(rows["tc"]).groupby(rows["key"]).diff().dropna().to_numpy() / np.sqrt(2)


def _labels(bundle: Bundle, raw: pd.DataFrame) -> Labels:
    """One label for each composition of the samples."""
    table = raw.assign(kind=raw["order"], order=majority_order(raw), source=YOURS)
    table = table.dropna(subset="order")
    table = table[~composition_keys(table["formula"]).duplicated()]
    # "0 K" says only that there is no Curie point, which is also true of an antiferromagnet.
    only_zero = (table["order"] == NEITHER) & table["kind"].isin(["", "non-magnetic"])
    table.loc[only_zero, "kind"] = NO_CURIE_POINT
    if only_zero.any():
        others, neel_points = bundle.background.others, bundle.background.neel_points
        listed = pd.concat([others[kind_of_order(others["kind"]) == ANTIFERRO], neel_points])
        table = table[~(only_zero & is_among(table["formula"], listed["formula"]))]
    return Labels.of(table)


def listed_with_samples(table: pd.DataFrame, pull: Pull | None, labels: Labels) -> pd.DataFrame:
    """Listed values, in which the user's samples replace the rows of their compositions."""
    if labels.table.empty:
        return table
    kept = table[~is_among(table["formula"], labels.table["formula"])]
    yours = None if pull is None else pull.table.drop(columns="n_reports")
    return pd.concat([kept, yours], ignore_index=True)
