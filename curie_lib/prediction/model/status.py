"""Say in a status and in plain words how far to trust a prediction."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from curie_lib.inputs.own_tables import APPROXIMATE, COMPILED
from curie_lib.inputs.reports import TEXT_MINED, YOURS

OK, UNFAMILIAR, ANTIFERROMAGNET, NONMAGNETIC = "ok", "unfamiliar", "antiferromagnet", "nonmagnetic"
PROBABLY, PROBABLY_NOT = 0.7, 0.1  # of the chance of a kind of order
WIDEST = 18.0  # in √K, of the 90% interval: ±310 K at room temperature, ±540 K at 900 K
FEW_COMPOUNDS = 3  # with an element, for the model to know that element
SUREST = 0.99  # no chance is shown as higher: no model is sure enough to say 100%
CONFLICT = 100  # K
INERT = "no magnetic order expected: all of its shells are closed"
CONDITIONAL = "assumes ferro- or ferrimagnetic order"
#: The facts that a note quotes or depends on.
_IN_NOTES = [
    *["entry", "entry_source", "other_form", "forms", "evidence", "unseen", "rare"],
    *["gives_tc", "conflict", "doubted"],
]


class Rule(NamedTuple):
    """The compounds that a rule applies to, their status, and the note, with gaps to fill."""

    applies: pd.Series
    status: str
    note: str = ""


def is_possible(chance: np.ndarray) -> np.ndarray:
    """Whether a kind of order is probable enough for its temperature to be given."""
    return chance >= PROBABLY_NOT


def _rules(f: pd.DataFrame) -> list[Rule]:
    """The rules for the `facts` of `judge`. The first that applies decides."""
    has_tc, has_entry = f["measured"] > 0, f["entry"] != ""
    confirmed = has_tc & (f["source"] != TEXT_MINED)
    wide = np.sqrt(f["tc_high"]) - np.sqrt(f["tc_low"]) > WIDEST
    p_neither = 1 - f["p_ferro"] - f["p_antiferro"]
    entry = "({entry}, {entry_source})"
    evidence = "nearest known non-ferromagnets: {evidence}"
    return [
        Rule(
            has_entry & has_tc & (f["source"] == YOURS),
            UNFAMILIAR,
            f"unlike your sample, it is listed as no ferromagnet {entry}",
        ),
        Rule(f["entry_is_antiferro"], ANTIFERROMAGNET, "listed as: {entry} ({entry_source})"),
        Rule(
            f["closed_shells"] & has_tc,
            NONMAGNETIC,
            f"{INERT}, so the listed temperature may be another transition",
        ),
        Rule(f["closed_shells"], NONMAGNETIC, INERT),
        Rule(has_entry, NONMAGNETIC, f"listed as no ferromagnet {entry}"),
        Rule(
            f["cannot_be_ferro"] & (f["p_antiferro"] < PROBABLY_NOT),
            NONMAGNETIC,
            "it has no usual magnetic element, and is like none of the few such magnets listed",
        ),
        Rule(confirmed & ~f["doubted"] & ~(wide & f["conflict"]), OK),
        Rule(f["unseen"] != "", UNFAMILIAR, "no training compound has atoms of {unseen}"),
        Rule(
            (f["p_ferro"] < PROBABLY_NOT) & (p_neither > f["p_antiferro"]),
            NONMAGNETIC,
            f"very probably no ferromagnet, and probably without any order; {evidence}",
        ),
        Rule(
            f["unusual"] & ~confirmed,
            UNFAMILIAR,
            "no usual magnetic element, so it may not order at all",
        ),
        Rule(
            f["p_antiferro"] >= PROBABLY,
            ANTIFERROMAGNET,
            "not listed, but probably an antiferromagnet",
        ),
        Rule(f["p_ferro"] < PROBABLY, UNFAMILIAR, f"may be no ferromagnet; {evidence}"),
        Rule(f["rare"] != "", UNFAMILIAR, "few training compounds have atoms of {rare}"),
        Rule(f["far"], UNFAMILIAR, "unlike the training compounds"),
        Rule(wide, UNFAMILIAR, "the interval is too wide to be of use"),
        Rule(f["p_ferro"].notna(), OK),
    ]


def judge(facts: pd.DataFrame) -> pd.DataFrame:
    """Give each composition a ``status`` and a ``note``.

    Parameters
    ----------
    facts : pandas.DataFrame
        ``p_ferro`` and ``p_antiferro``; the 90% interval ``tc_low``, ``tc_high``; the listed
        ``measured``, with ``measured_min``, ``measured_max``, ``source`` and ``doubted``; the
        ``entry`` in a list of non-ferromagnets, with ``entry_is_antiferro``, ``entry_source`` and
        ``other_form``, and the nearest such entries as ``evidence``; the Curie points of unusual
        ``forms``; the flags ``closed_shells``, ``cannot_be_ferro``, ``unusual`` (no usual magnetic
        element) and ``far``; and the ``unseen`` and ``rare`` elements.
    """
    facts = facts.assign(
        conflict=facts["measured_max"] - facts["measured_min"] > CONFLICT,
        entry_source=facts["entry_source"].replace({"": "training table", APPROXIMATE: COMPILED}),
        doubted=facts["doubted"] & (facts["measured"] > 0),
        gives_tc=is_possible(facts["p_ferro"].to_numpy()),
    )
    rules = _rules(facts)
    chosen = [rules[k] for k in np.argmax([rule.applies for rule in rules], axis=0).tolist()]
    columns = [facts[name].tolist() for name in _IN_NOTES]
    rows = (dict(zip(_IN_NOTES, row, strict=True)) for row in zip(*columns, strict=True))
    notes = [_note(rule, row) for rule, row in zip(chosen, rows, strict=True)]
    return pd.DataFrame({"status": [rule.status for rule in chosen], "note": notes}, dtype=object)


def _note(rule: Rule, row: Mapping[str, Any]) -> str:
    parts = [rule.note.format_map(row)] if rule.note else []
    if row["gives_tc"] and rule.status != ANTIFERROMAGNET:
        parts.append(CONDITIONAL)
        if row["doubted"]:
            parts.append("its listed value is doubted, since similar compounds contradict it")
        if row["conflict"]:
            parts.append(f"its reports differ by more than {CONFLICT} K")
    if row["forms"]:
        parts.append(f"Tc of another form: {row['forms']}")
    elif row["other_form"]:
        parts.append(f"another form is a ferro- or ferrimagnet: {row['other_form']}")
    return "; ".join(parts)


def percent(chance: float) -> str:
    """A chance as it is shown; "" if there is none."""
    return f"{min(chance, SUREST):.0%}" if pd.notna(chance) else ""


def kelvin(temperature: float) -> str:
    """A temperature as it is shown, without its unit: whole kelvins, or two digits below 10 K.

    Examples
    --------
    >>> [kelvin(t) for t in (1043.2, 9.96, 4.0, 0.151, 0, float("nan"))]
    ['1043', '10', '4', '0.15', '0', '']
    """
    if pd.isna(temperature):
        return ""
    return f"{temperature:.0f}" if temperature >= 10 else f"{round(temperature, 3):.2g}"


def listed_value(row: Mapping[str, Any]) -> str:
    """The listed Tc in a row of `CurieRegressor.explain`, with its range and source."""
    low, high = row["measured_min"], row["measured_max"]
    spread = f" (reports from {low:g} to {high:g} K)" if high > low else ""
    return f"{row['measured']:g} K{spread}; source: {row['source'] or 'the training table'}"
