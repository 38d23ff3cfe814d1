"""Candidates that exist or have a parent, and what DFT says of them."""

import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from curie_lib.inputs.compositions import (
    chemical_system,
    composition_key,
    is_among,
    made_of,
    share_matrix,
)
from curie_lib.inputs.elements import members
from curie_lib.inputs.formulas import as_written, parse_formula
from curie_lib.inputs.reports import TEXT_MINED, YOURS
from curie_lib.prediction.model.features import ANIONS, MAGNETIC_3D
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.screen.constraints import MAIN_SHARE
from curie_lib.prediction.screen.substitutions import substitutions

# Among themselves, these metals form wide solid solutions; Fe, Co and Ni also dissolve the others.
_SOLUBLE = {"V", "Cr", "Mn", "Fe", "Co", "Ni", "Cu", "Ru", "Rh", "Pd", "Os", "Ir", "Pt"}
_PARTLY_SOLUBLE = {"Al", "Ga", "Si", "Ge"}


def family(fractions: dict[str, float]) -> str:
    """The elements with 30 at.% or more.

    Examples
    --------
    >>> family(parse_formula("Co2FeSi"))
    'Co'
    """
    return chemical_system(symbol for symbol, share in fractions.items() if share > MAIN_SHARE)


def _table(formulas: Iterable[str], origin: str) -> pd.DataFrame:
    """Candidates as the screen passes them around: ``formula``, ``fractions`` and ``origin``."""
    rows = pd.DataFrame({"formula": list(formulas)}, dtype=object)
    return rows.assign(fractions=rows["formula"].map(parse_formula), origin=origin)


def measured(model: Predictor) -> pd.DataFrame:
    """The magnets whose Tc the model was given."""
    return _table(model.magnets_["formula"], "measured")


def _is_solid_solution(fractions: dict[str, float]) -> bool:
    solutes = fractions.keys() - _SOLUBLE
    solvent = sum(fractions.get(symbol, 0) for symbol in ("Fe", "Co", "Ni"))
    return not solutes or (solutes <= _PARTLY_SOLUBLE and solvent > 0.68 and len(fractions) == 2)


def known(model: Predictor, facts: pd.DataFrame) -> pd.DataFrame:
    """The compounds of `facts` that have been made, but for which the model has no Tc.

    DFT needs an ordered cell, so its tables hold an alloy under such names as Fe9Co7. Where that
    alloy has been measured, the measurements stand for it.
    """
    rows = _table(facts["formula"].dropna(), "known")
    systems = {frozenset(parse_formula(formula)) for formula in model.magnets_["formula"]}
    stand_in = [frozenset(c) in systems and _is_solid_solution(c) for c in rows["fractions"]]
    return rows[~np.array(stand_in, bool)]


def is_compound(formula: str) -> bool:
    """Whether a formula is written like a compound, rather than like an alloy.

    Examples
    --------
    >>> [is_compound(f) for f in ("Nd2Fe14B", "Fe80B20", "Fe0.8Ni0.2", "Fe-2 at% Si")]
    [True, False, False, False]
    """
    plain = as_written(formula)
    return "." not in plain and sum(map(int, re.findall(r"\d+", plain))) < 90


def substituted(model: Predictor, facts: pd.DataFrame, usable: Collection[str]) -> pd.DataFrame:
    """The `substitutions` in every parent of `usable` elements, each with its ``parent``.

    A parent is a user's sample, or a ferromagnet that is on the list of compounds that have been
    made (without that list: that is written like a compound), with more than a text-mined Tc.
    """
    rows, listed = model.magnets_, facts["formula"].dropna()
    names = rows["formula"]
    single_phase = is_among(names, listed) if len(listed) else names.map(is_compound)
    sound = ~is_among(names, model.labels_[1]["formula"]) & single_phase
    parents = rows[sound & (rows["source"] != TEXT_MINED) | (rows["source"] == YOURS)]
    made = {
        composition_key(parse_formula(f)) for f in (listed if len(listed) else parents["formula"])
    }
    elements = set(usable)
    found = [
        (new.formula, new.fractions, f"{parent}, {new.change}")
        for parent in parents["formula"][made_of(parents["formula"], elements)]
        for new in substitutions(parent, elements=elements, made=made)
    ]
    columns = ["formula", "fractions", "parent"]
    return pd.DataFrame(found, columns=columns).assign(origin="substitution")


def with_facts(rows: pd.DataFrame, facts: pd.DataFrame) -> pd.DataFrame:
    """Add ``material_id``, ``dft_decomposition``, and the magnetisation in one of two columns.

    It goes in ``dft_ms`` unless the moments are probably opposed: in an oxide, halide or
    chalcogenide, between a heavy rare earth and a 3d metal, or among crowded Mn or Cr atoms. There
    it says little about the real magnet, and goes in ``dft_ms_if_parallel``.
    """
    keys = [str(composition_key(fractions)) for fractions in rows["fractions"]]
    found = facts.drop(columns="formula").reindex(keys).set_axis(rows.index)
    shares = share_matrix(rows["fractions"])
    heavy, metal = shares @ members("Gd Tb Dy Ho Er Tm Yb") > 0, shares @ MAGNETIC_3D > 0
    # At exactly one half, MnBi and MnAl are ferromagnets, but Mn2VAl and its kin are ferrimagnets.
    crowded = shares @ members("Cr Mn") > np.where(np.diff(shares.indptr) == 2, 0.501, 0.499)
    opposed = (shares @ ANIONS > 0) | heavy & metal | crowded
    return rows.assign(
        material_id=found["material_id"].fillna(""),
        dft_decomposition=found["dft_decomposition"],
        dft_ms=found["dft_ms"].mask(opposed),
        dft_ms_if_parallel=found["dft_ms"].where(opposed),
    )
