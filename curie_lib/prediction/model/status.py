"""Say in a status and in plain words how far to trust a predicted Curie temperature."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from curie_lib.inputs.reports import TEXT_MINED, YOURS

PROBABLY, PROBABLY_NOT = 0.65, 0.1  # of p_ferro
WIDEST = 16.0  # in √K, of the 90% interval: ±275 K at room temperature, ±480 K at 900 K
FEW_COMPOUNDS = 3  # with an element, for the model to know that element
SUREST = 0.99  # no chance is shown as higher: no model is sure enough to say 100%
CONFLICT = 100  # K
INERT = "no Curie point expected: nothing in it is magnetic"
CONDITIONAL = "assumes ferro- or ferrimagnetic order"


def judge(facts: pd.DataFrame) -> pd.DataFrame:
    """Give each composition a ``status`` and a ``note``.

    Parameters
    ----------
    facts : pandas.DataFrame
        ``p_ferro``; the 90% interval ``tc_low``, ``tc_high``; the listed ``measured``, with
        ``measured_min``, ``measured_max`` and ``source``; ``entry``, ``entry_source`` and
        ``other_form`` from the list of non-ferromagnets, and the nearest of those as ``evidence``;
        the flags ``inert``, ``unusual`` (no usual magnetic element) and ``far``; and the
        ``unseen`` and ``rare`` elements.
    """
    f = facts.assign(percent=(100 * facts["p_ferro"]).round().clip(1, 99))
    has_tc, is_other = f["measured"] > 0, f["entry"] != ""
    confirmed = has_tc & (f["source"] != TEXT_MINED)
    both_forms = has_tc & is_other & (f["other_form"] != "")
    conflict = f["measured_max"] - f["measured_min"] > CONFLICT
    wide = np.sqrt(f["tc_high"]) - np.sqrt(f["tc_low"]) > WIDEST
    chance = "{percent:.0f}% chance; nearest known non-ferromagnets: {evidence}"
    no, unsure = "nonmagnetic", "unfamiliar"
    rules = [  # the first that applies decides
        (
            is_other & has_tc & (f["source"] == YOURS) & (f["entry_source"] != YOURS),
            unsure,
            "unlike your sample, it is listed as no ferromagnet ({entry})",
        ),
        (
            both_forms,
            unsure,
            "the usual form is no ferromagnet ({entry}), so this Tc is for {other_form}",
        ),
        (
            is_other & (f["other_form"] != ""),
            no,
            "listed as no ferromagnet ({entry}), except for {other_form}",
        ),
        (f["inert"] & has_tc, no, f"{INERT}, so the listed temperature may be another transition"),
        (f["inert"], no, INERT),
        (is_other, no, "listed as no ferromagnet ({entry})"),
        (confirmed & ~(wide & conflict), "ok", ""),
        (f["unseen"] != "", unsure, "no training compound has {unseen}"),
        (
            ~has_tc & (f["p_ferro"] < PROBABLY_NOT),
            no,
            f"not listed, but very probably no ferromagnet: {chance}",
        ),
        (
            ~confirmed & f["unusual"],
            unsure,
            "no usual magnetic element, so it may not order at all",
        ),
        (~confirmed & (f["p_ferro"] < PROBABLY), unsure, f"may be no ferromagnet: {chance}"),
        (f["rare"] != "", unsure, "few training compounds have {rare}"),
        (f["far"], unsure, "unlike the training compounds"),
        (wide, unsure, "the interval is too wide to be of use"),
        (f["p_ferro"].notna(), "ok", ""),
    ]
    first = np.argmax([applies for applies, _, _ in rules], axis=0)
    status = np.array([status for _, status, _ in rules], object)[first]
    names = ["entry", "other_form", "unseen", "rare", "percent", "evidence"]
    notes = []
    for rule, differ, *words in zip(
        first.tolist(), conflict, *(f[n].tolist() for n in names), strict=True
    ):
        _, verdict, reason = rules[rule]
        parts = [
            reason and reason.format(**dict(zip(names, words, strict=True))),
            CONDITIONAL * (verdict != no),
            f"its reports differ by more than {CONFLICT} K" * (differ and verdict != no),
        ]
        notes.append("; ".join(filter(None, parts)))
    return pd.DataFrame({"status": status, "note": notes})


def percent(chance: float) -> str:
    """A chance as it is shown; "" if there is none."""
    return f"{min(chance, SUREST):.0%}" if pd.notna(chance) else ""


def listed_value(row: Mapping[str, Any]) -> str:
    """The listed Tc in a row of `CurieRegressor.explain`, with its range and source."""
    low, high = row["measured_min"], row["measured_max"]
    spread = f" (reports from {low:g} to {high:g} K)" if high > low else ""
    return f"{row['measured']:g} K{spread}; source: {row['source'] or 'the training table'}"
