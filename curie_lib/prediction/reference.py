"""The reference collection, and the table that the default model learns from."""

import numpy as np
import pandas as pd

from curie_lib.inputs import own_tables
from curie_lib.inputs.compositions import chemical_system, composition_keys, is_among, share_matrix
from curie_lib.inputs.datasets import add_nonmagnetic_elements, at_zero
from curie_lib.inputs.elements import element_properties
from curie_lib.inputs.forms import AGREEMENT, NEEL, report_keys
from curie_lib.inputs.formulas import parse_formula
from curie_lib.inputs.own_tables import COMPILED, nonferromagnets
from curie_lib.inputs.reference import reconcile, weigh
from curie_lib.inputs.reports import TEXT_MINED, all_reports
from curie_lib.prediction.model.arguments import training_table
from curie_lib.prediction.model.background import kind_of_order
from curie_lib.prediction.model.features import MAGNETIC, Encoder
from curie_lib.prediction.model.labels import ANTIFERRO
from curie_lib.prediction.model.shells import open_shells
from curie_lib.prediction.model.trees import Trees

DILUTE = 0.05  # below this share of magnetic atoms, a mined "Tc" is mostly some other transition
IMPLAUSIBLE = 6.0  # in √K
COLD = 15.0  # K
CERTAIN = 3.0  # the weight of a row at 0 K that textbooks vouch for


def reference_collection(reports: pd.DataFrame) -> pd.DataFrame:
    """Reconcile `reports`, and keep the compositions that can be believed to be magnets.

    None has only closed shells. One that text mining alone vouches for also needs enough magnetic
    atoms, and a Tc near what trees fitted to all the other compounds expect.
    """
    table = reconcile(reports)
    shares, root_tc = share_matrix(table["formula"]), np.sqrt(table["tc"].to_numpy())
    keep = open_shells(shares, element_properties()) > 0
    if (mined := (table["source"] == TEXT_MINED).to_numpy()).any():
        X, trusted = Encoder.fit_and_encode(shares)[1], keep & ~mined
        trees = Trees.grow(X[trusted], root_tc[trusted], n_trees=30, seed=0, n_jobs=-1)
        expected = trees.votes(X).mean(axis=1)
        keep &= ~mined | (shares @ MAGNETIC >= DILUTE) & (abs(expected - root_tc) <= IMPLAUSIBLE)
    return table[keep].reset_index(drop=True)


def with_series_ends(magnets: pd.DataFrame) -> pd.DataFrame:
    """Add rows at 0 K, so that a model learns where order ends.

    They are the non-magnetic elements, and the substances that do not order in a chemical system
    with two or more magnets, such as Cu-rich Ni-Cu. Most antiferromagnets stay out: next to one of
    them, a ferromagnet can be hot. But a cold one that has a ferrimagnetic form, such as ZnFe2O4,
    is where a diluted ferrimagnet's order ends.
    """
    others = nonferromagnets()
    is_diluted = (others["t_neel"] < COLD) & (others["other_form"] != "")
    others = others[(kind_of_order(others["kind"]) != ANTIFERRO) | is_diluted]
    known, asked = (t["formula"].map(parse_formula).map(chemical_system) for t in (magnets, others))
    ends = others[asked.map(known.value_counts()).ge(2)]
    ends = ends[~is_among(ends["formula"], magnets["formula"])]
    zeros = at_zero(ends["formula"]).assign(
        source=COMPILED, weight=np.where(ends["t_neel"] > 0, CERTAIN, 1)
    )
    table = add_nonmagnetic_elements(pd.concat([magnets, zeros]))
    # A test that holds iron out must not teach the model that iron has 0 K.
    is_false = (table["tc"] == 0) & is_among(table["formula"], own_tables.magnets()["formula"])
    return table[~is_false].fillna({"source": "", "weight": CERTAIN}).reset_index(drop=True)


def as_training_table(table: pd.DataFrame) -> pd.DataFrame:
    """The `training_table` of whichever columns for `CurieRegressor.fit` a table has."""
    tc = table["tc"]
    ranges = (table[name].fillna(tc) if name in table else None for name in ("tc_min", "tc_max"))
    source = table["source"].fillna("").astype(str) if "source" in table else None
    weight = table["weight"].fillna(1) if "weight" in table else None
    return training_table(table["formula"].tolist(), tc, *ranges, source=source, weight=weight)


def report_table(*, data: str = "published") -> pd.DataFrame:
    """Every report that we hold, and what the default model does with it. This takes seconds.

    Returns
    -------
    pandas.DataFrame
        ``formula``, which is "" where a name is no sure formula; the name as ``written``; the
        ``temperature`` (K), if any; its ``kind``: "Curie", "Néel", "none" for a substance that does
        not order, or "other" for a value that is neither; the ``form``, if it is an unusual one;
        ``source`` and ``reference``; and the ``use``: "used", "doubted" or "left out", with its
        ``reason``.
    """
    from curie_lib.prediction.model.fitting import doubted_rows, seed_from

    reports = weigh(all_reports(data=data))
    table = as_training_table(with_series_ends(reference_collection(reports)))
    table["doubted"] = doubted_rows(table, seed_from(0))
    row = table.set_axis(composition_keys(table["formula"])).reindex(report_keys(reports))
    row = row.set_axis(reports.index)
    left_out = reports["left_out"]
    outvoted = abs(np.sqrt(reports["tc"].clip(0)) - np.sqrt(row["tc"])) > AGREEMENT
    fates = [
        (reports["kind"] == NEEL, "used", "it matches the Néel point that we list"),
        (left_out == "not a ferromagnet", "left out", "the compound is listed as no ferromagnet"),
        (left_out == "an unusual form", "left out", "the value is that of an unusual form"),
        (left_out == "no temperature", "left out", "the value is outside 0 to 1,500 K"),
        (left_out != "", "left out", left_out),
        (row["tc"].isna() | (row["tc"] == 0), "left out", "implausible as a Curie point"),
        (outvoted, "left out", "outvoted by other reports"),
        (row["doubted"].eq(True), "doubted", "similar compounds contradict it"),
    ]
    applies, uses, reasons = zip(*fates, strict=True)
    reports = reports.assign(
        temperature=reports["tc"],
        kind=reports["kind"].replace("", "other"),
        use=np.select(applies, uses, "used"),
        reason=np.select(applies, reasons, ""),
    )

    others = nonferromagnets()
    is_antiferro = kind_of_order(others["kind"]) == ANTIFERRO
    others = others.assign(
        written=others["formula"],
        temperature=others["t_neel"],
        reason="listed as " + others["kind"],
        kind=np.where(is_antiferro, NEEL, "none"),
        form="",
        reference="",
        use="used",
    )
    columns = [
        "formula",
        "written",
        "temperature",
        "kind",
        "form",
        "source",
        "reference",
        "use",
        "reason",
    ]
    return pd.concat([reports[columns], others[columns]], ignore_index=True)
