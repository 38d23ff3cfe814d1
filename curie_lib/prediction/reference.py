"""The reference collection, and the table that the default model learns from."""

import numpy as np
import pandas as pd

from curie_lib.inputs.compositions import chemical_system, is_among, share_matrix
from curie_lib.inputs.datasets import add_nonmagnetic_elements, at_zero
from curie_lib.inputs.elements import element_properties
from curie_lib.inputs.formulas import parse_formula
from curie_lib.inputs.own_tables import COMPILED, nonferromagnets
from curie_lib.inputs.reference import reconcile
from curie_lib.inputs.reports import TEXT_MINED
from curie_lib.prediction.model.features import MAGNETIC, Encoder
from curie_lib.prediction.model.shells import open_shells
from curie_lib.prediction.model.trees import Trees

DILUTE = 0.05  # below this share of magnetic atoms, a mined "Tc" is mostly some other transition
IMPLAUSIBLE = 6.0  # in √K


def reference_collection(reports: pd.DataFrame) -> pd.DataFrame:
    """Reconcile `reports`, and keep the compositions that can be believed to be magnets.

    None has only closed shells. One that text mining alone vouches for also needs enough magnetic
    atoms, and a Tc near what trees fitted to all the other compounds expect.
    """
    table = reconcile(reports)
    shares, root_tc = share_matrix(table["formula"]), np.sqrt(table["tc"].to_numpy())
    keep = open_shells(shares, element_properties()) > 0
    if (mined := (table["source"] == TEXT_MINED).to_numpy()).any():
        X, trusted = Encoder.fit(shares)(shares), keep & ~mined
        options: dict = {"n_estimators": 30, "max_features": 0.3, "random_state": 0, "n_jobs": -1}
        expected = Trees.grow(X[trusted], root_tc[trusted], **options).votes(X).mean(axis=1)
        keep &= ~mined | (shares @ MAGNETIC >= DILUTE) & (abs(expected - root_tc) <= IMPLAUSIBLE)
    return table[keep].reset_index(drop=True)


def with_series_ends(magnets: pd.DataFrame) -> pd.DataFrame:
    """Add rows at 0 K, so that a model learns where order ends.

    They are the non-magnetic elements, and the substances that do not order in a chemical system
    with two or more magnets, such as Cu-rich Ni-Cu. Antiferromagnets stay out: next to one of them,
    a ferromagnet can be hot.
    """
    others = nonferromagnets().query("t_neel.isna()")
    known, asked = (t["formula"].map(parse_formula).map(chemical_system) for t in (magnets, others))
    ends = others[asked.map(known.value_counts()).ge(2)]
    ends = ends[~is_among(ends["formula"], magnets["formula"])]
    zeros = at_zero(ends["formula"]).assign(source=COMPILED)
    return add_nonmagnetic_elements(pd.concat([magnets, zeros])).fillna({"source": ""})
