"""From scored candidates to a short list, or to the best for each price; and a list in brief."""

from collections import Counter

import numpy as np
import pandas as pd

from curie_lib.inputs.numerics import check_count
from curie_lib.prediction.model.status import SUREST, percent


def check_lengths(top: int, per_family: int | None) -> None:
    """Refuse a length that is no positive whole number."""
    check_count("top", top)
    check_count("per_family", 1 if per_family is None else per_family)


def shortlist(scored: pd.DataFrame, *, top: int = 20, per_family: int | None = 2) -> pd.DataFrame:
    """Go down the candidates by ``chance``, passing over listed systems and full families.

    Chances that round to the same per cent, or to 99% and more, are ranked by ``tc_low``.
    """
    check_lengths(top, per_family)
    ranked = scored.dropna(subset="tc_low").sort_values(
        ["chance", "tc_low", "formula"],
        ascending=[False, False, True],
        key=lambda column: (
            column.round(2).clip(upper=SUREST) if column.name == "chance" else column
        ),
    )
    listed: dict[str, int] = {}
    counts: Counter[str] = Counter()
    for i, (system, family) in enumerate(zip(ranked["system"], ranked["family"], strict=True)):
        if system not in listed and counts[family] != per_family:
            listed[system] = i
            counts[family] += 1
            if len(listed) == top:
                break
    return ranked.iloc[list(listed.values())].reset_index(drop=True)


def price_front(scored: pd.DataFrame) -> pd.DataFrame:
    """The candidates whose ``tc_low`` no cheaper one reaches, by rising ``price``."""
    ranked = scored.dropna(subset=["price", "tc_low"])
    ranked = ranked.sort_values(["price", "tc_low"], ascending=[True, False])
    record = ranked["tc_low"].cummax().shift(fill_value=-np.inf)
    return ranked[ranked["tc_low"] > record].reset_index(drop=True)


def summary(rows: pd.DataFrame) -> pd.DataFrame:
    """The main columns of a list as text, without those that are empty throughout.

    ``basis`` holds a row's credentials: its listed Tc and source, its Materials Project id, its
    parent, or else the nearest listed magnet.
    """

    def text(name: str, form: str) -> pd.Series:
        return rows[name].map(lambda x: "" if pd.isna(x) else format(x, form)).astype(object)

    listed = text("measured", ".0f") + " K, " + rows["source"]
    bases = {
        "measured": listed,
        "compiled": listed,
        "known": rows["material_id"],
        "substitution": rows["parent"],
        "hypothetical": "near " + rows["nearest"],
    }
    table = rows[["formula", "origin"]].assign(
        chance=rows["chance"].map(percent),
        tc=text("tc", ".0f"),
        interval=text("tc_low", ".0f") + " to " + text("tc_high", ".0f"),
        price=text("price", ",.2f"),
        dft_Ed=text("dft_decomposition", "+.3f"),
        dft_Ms=text("dft_ms", ".2f").mask(rows["dft_ms_if_parallel"].notna(), "opposed"),
        basis=[bases[origin][i] for i, origin in rows["origin"].items()],
    )
    return table.loc[:, table.ne("").any()]
