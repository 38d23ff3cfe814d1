"""Predict a user's table, score the predictor on it, and learn from it."""

import sys

import numpy as np
import pandas as pd

from curie_lib.inputs.compositions import composition_keys, is_among
from curie_lib.inputs.datasets import is_new, merge_reports
from curie_lib.inputs.forms import CURIE, NEEL
from curie_lib.inputs.reports import YOURS
from curie_lib.inputs.tables import reading_of, unique_names
from curie_lib.inputs.tables.compounds import read_compounds
from curie_lib.inputs.tables.marks import UNUSED
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.model.samples import majority_order, merged_values

#: A measurement conflicts with another report of its compound if they differ by more (K).
TOLERANCE = 50.0
SLOW_SAMPLES = 8_000  # more take over ten seconds


def predict_table(
    model: Predictor,
    table: pd.DataFrame,
    *,
    compounds: pd.DataFrame | None = None,
    level: float = 0.9,
) -> pd.DataFrame:
    """Predict every row of a table. A bad row gets its reason and does not stop the rest.

    Parameters
    ----------
    model : CurieRegressor
    table : pandas.DataFrame
        From `read_table`, or any other.
    compounds : pandas.DataFrame, optional
        The result of `read_compounds` or `read_measurements` for `table`, if you want to choose the
        columns. By default they are found.
    level : float
        The probability that an interval holds the measured value.

    Returns
    -------
    pandas.DataFrame
        The rows of `table`, in order: the columns of `CurieRegressor.explain`, then the table's
        own. One of those that has the name of one of ours gains the suffix " (yours)". A hidden,
        struck-out, comment or summary row has the status "skipped", and its ``note`` says which.

    Examples
    --------
    >>> from curie_lib import default_model
    >>> model = default_model("starter", progress=False)
    >>> table = pd.DataFrame({"Batch": [1, 2], "Formula": ["Nd2Fe14B", "Nd-Fe-B"]})
    >>> predict_table(model, table)[["Batch", "status"]].to_numpy().tolist()
    [[1, 'ok'], [2, 'unreadable']]
    """
    compounds = read_compounds(table) if compounds is None else compounds
    problem = compounds["problem"].to_numpy()
    bad = problem != ""
    result = model.explain(np.where(bad, "", compounds["input"]), level=level)
    result["input"] = compounds["input"].to_numpy()
    if assumed := reading_of(compounds).assumed:
        result["note"] = f"{assumed}; " + result["note"]
    result["note"] = np.where(bad, problem, result["note"])
    result.loc[compounds["problem"].isin(UNUSED.values()).to_numpy(), "status"] = "skipped"
    return _beside(result.set_axis(table.index), table)


def _beside(ours: pd.DataFrame, theirs: pd.DataFrame) -> pd.DataFrame:
    taken = {name.casefold() for name in ours.columns}
    names = [f"{name} (yours)" if str(name).casefold() in taken else str(name) for name in theirs]
    return pd.concat([ours, theirs.set_axis(unique_names(names), axis="columns")], axis="columns")


def score_table(
    model: Predictor, table: pd.DataFrame, measurements: pd.DataFrame, *, level: float = 0.9
) -> pd.DataFrame:
    """Predict a table, and set each prediction beside the measurement in its row.

    Parameters
    ----------
    model : CurieRegressor
    table : pandas.DataFrame
        From `read_table`, or any other.
    measurements : pandas.DataFrame
        The result of `read_measurements` for `table`.
    level : float
        The probability that an interval holds the measured value.

    Returns
    -------
    pandas.DataFrame
        As `predict_table`, with ``your_tc`` (K), ``error`` (predicted minus measured, K),
        ``group`` and ``not_scored``, the reason why a row has no error. The group is "known" for a
        compound within 1 at.% of a training compound in every element, and else "new". If the
        table has Néel points, ``your_t_neel`` and ``neel_error`` score those rows.

    Examples
    --------
    >>> from curie_lib import default_model, read_measurements
    >>> model = default_model("starter", progress=False)
    >>> table = pd.DataFrame({"Formula": ["Ni", "Ni85Rh5Cu10"], "Tc (K)": [627, 450]})
    >>> score_table(model, table, read_measurements(table))["group"].tolist()
    ['known', 'new']
    """
    rows = predict_table(model, table[[]], compounds=measurements, level=level)
    reason = measurements["not_usable"].to_numpy(dtype=object, copy=True)
    tc, t_neel = measurements["tc"].to_numpy(), measurements["t_neel"].to_numpy()
    curie, neel = (reason == "") & (tc > 0), (reason == "") & (t_neel > 0)
    reason[(reason == "") & ~curie & ~neel] = "it is marked as no ferromagnet"
    reason[curie & rows["tc"].isna().to_numpy()] = "no Curie point was predicted"
    reason[neel & rows["t_neel"].isna().to_numpy()] = "no Néel point was predicted"

    group = np.full(len(rows), "", dtype=object)
    group[curie] = _groups(rows["input"][curie], model.training_["formula"])
    scores = {"your_tc": tc, "error": (rows["tc"] - tc).where(curie)}
    if neel.any():
        group[neel] = _groups(rows["input"][neel], model.labels_[1].query("t_neel > 0")["formula"])
        scores |= {"your_t_neel": t_neel, "neel_error": (rows["t_neel"] - t_neel).where(neel)}
    columns = {name: np.asarray(values) for name, values in scores.items()}
    return _beside(rows.assign(**columns, group=group, not_scored=reason), table)


def _groups(formulas: pd.Series, listed: pd.Series) -> np.ndarray:
    return np.where(is_new(formulas, listed), "new", "known")


def summarise_scores(rows: pd.DataFrame) -> pd.DataFrame:
    """Sum up the result of `score_table` for new and for known compounds, never for both together.

    Parameters
    ----------
    rows : pandas.DataFrame
        From `score_table`.

    Returns
    -------
    pandas.DataFrame
        For each ``group``: the ``rows`` scored, their ``mae``, ``median_error`` (absolute) and
        ``bias`` in K, the ``coverage`` of the intervals, and ``no_tc``, the number of measured
        compounds for which no such temperature was predicted. Néel points, if there are any, have
        the groups "new (Néel)" and "known (Néel)".

    Examples
    --------
    >>> from curie_lib import default_model, read_measurements
    >>> model = default_model("starter", progress=False)
    >>> table = pd.DataFrame({"Formula": ["Ni", "Ni85Rh5Cu10"], "Tc (K)": [627, 450]})
    >>> summarise_scores(score_table(model, table, read_measurements(table)))["rows"].to_dict()
    {'new': 1, 'known': 1}
    """
    kinds = {"": ("tc", "error")}
    if "neel_error" in rows:
        kinds[f" ({NEEL})"] = ("t_neel", "neel_error")
    summary = {}
    for suffix, (name, error) in kinds.items():
        for group in ("new", "known"):
            members = rows[(rows["group"] == group) & (rows[f"your_{name}"] > 0)]
            scored = members[members[error].notna()]
            inside = scored[f"your_{name}"].between(scored[f"{name}_low"], scored[f"{name}_high"])
            summary[group + suffix] = {
                "rows": len(scored),
                "mae": scored[error].abs().mean(),
                "median_error": scored[error].abs().quantile(),
                "bias": scored[error].mean(),
                "coverage": inside.mean(),
                "no_tc": len(members) - len(scored),
            }
    return pd.DataFrame.from_dict(summary, orient="index").rename_axis("group")


def add_measurements(
    training: pd.DataFrame, measurements: pd.DataFrame, *, tolerance: float = TOLERANCE
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Add a user's measurements to a training table, and list the conflicts.

    Where a composition is in both, the median of the user's values replaces the table's Tc, and
    the older reports still count in its range.

    Parameters
    ----------
    training : pandas.DataFrame
        As from ``load_dataset("combined")``. It is not changed.
    measurements : pandas.DataFrame
        From `read_measurements`. Rows that are marked ``not_usable`` are left out.
    tolerance : float
        Reports of one composition conflict if they differ by more than this (K).

    Returns
    -------
    table : pandas.DataFrame
        For `fit_cached`.
    conflicts : pandas.DataFrame
        ``formula``; the user's median, lowest and highest value; and the training table's
        ``listed_tc``, which is NaN if the user's rows conflict only with each other.

    Examples
    --------
    >>> from curie_lib import load_dataset, read_measurements
    >>> mine = read_measurements(pd.DataFrame({"Formula": ["Fe"], "Tc (K)": [770]}))  # in fact °C
    >>> table, conflicts = add_measurements(load_dataset("starter"), mine)
    >>> conflicts[["formula", "listed_tc"]].to_numpy().tolist()
    [['Fe', 1043.0]]
    """
    listed, yours = merge_reports(training), _curie_values(samples_of(measurements))
    added = yours.assign(source=YOURS) if "source" in listed else yours
    table = merge_reports(pd.concat([listed, added]), tc="last")
    return table, _conflicts(yours, listed, tolerance)


def samples_of(measurements: pd.DataFrame) -> pd.DataFrame:
    """The usable rows of `read_measurements`, as a table for `CurieRegressor.with_samples`."""
    usable = measurements[measurements["not_usable"] == ""]
    if usable.empty:
        raise ValueError(
            "No row has both a formula and a temperature that can be used. The first: "
            f"{next(iter(measurements['not_usable']), 'the table is empty')}."
        )
    samples = usable.reindex(columns=["input", "tc", "t_neel", "order", "name"])
    return samples.rename(columns={"input": "formula"}).reset_index(drop=True)


def _curie_values(samples: pd.DataFrame) -> pd.DataFrame:
    """One row per composition. The range covers all its samples, and the value their majority."""
    tc, counted = samples["tc"], majority_order(samples).notna()
    reports = samples[["formula"]].assign(tc=tc.where(counted), tc_min=tc, tc_max=tc)
    return merge_reports(reports)


def _conflicts(yours: pd.DataFrame, listed: pd.DataFrame, tolerance: float) -> pd.DataFrame:
    values = listed["tc"].set_axis(composition_keys(listed["formula"]))
    compared = yours[["formula", "tc", "tc_min", "tc_max"]].set_axis(
        ["formula", "your_tc", "your_min", "your_max"], axis="columns"
    )
    compared["listed_tc"] = values.reindex(composition_keys(yours["formula"])).to_numpy()
    spans = compared[["your_min", "your_max", "listed_tc"]]
    differ = spans.max(axis="columns") - spans.min(axis="columns") > tolerance
    return compared[differ].reset_index(drop=True)


def train_model(
    model: Predictor, measurements: pd.DataFrame, *, progress: bool = True
) -> tuple[Predictor, pd.DataFrame]:
    """Add a user's measurements to a model's samples, as ``--train`` does. `model` is not changed.

    Parameters
    ----------
    model : CurieRegressor
    measurements : pandas.DataFrame
        From `read_measurements`. Rows that are marked ``not_usable`` are left out.
    progress : bool
        Say on standard error if the work will take long.

    Returns
    -------
    model : CurieRegressor
    conflicts : pandas.DataFrame
        As from `add_measurements`, for the compositions in `measurements`, with the ``kind`` of the
        temperature: "Curie" or "Néel". Samples that the model held before count among yours.

    Examples
    --------
    >>> from curie_lib import default_model, read_measurements
    >>> model = default_model("starter", progress=False)
    >>> table = pd.DataFrame({"Formula": ["Ni81Cu19"], "Tc (K)": [400]})
    >>> mine, conflicts = train_model(model, read_measurements(table))
    >>> mine.name_
    'default (starter data) + 1 sample of yours'
    """
    new = samples_of(measurements)
    samples = pd.concat([model.samples_, new])
    if progress and (n := len(samples)) > SLOW_SAMPLES:
        print(f"Applying {n:,} samples. 25,000 compositions take minutes.", file=sys.stderr)
    trained = model.with_samples(samples)

    yours = trained.samples_
    yours = yours[is_among(yours["formula"], new["formula"])]
    listed = trained.bundle_.curie.table, trained.bundle_.background.neel_points
    conflicts = [
        _conflicts(_curie_values(yours), listed[0], TOLERANCE).assign(kind=CURIE),
        _conflicts(merged_values(yours, "t_neel"), listed[1], TOLERANCE).assign(kind=NEEL),
    ]
    return trained, pd.concat(conflicts, ignore_index=True)
