"""The validation ladder keeps from each model what it is then asked about."""

import numpy as np
import pandas as pd

from curie_lib import CurieRegressor, load_dataset
from curie_lib.inputs.compositions import share_matrix
from curie_lib.inputs.own_tables import magnets, nonferromagnets
from curie_lib.prediction import ladder
from curie_lib.prediction.model.features import Encoder
from curie_lib.prediction.model.labels import ANTIFERRO, FERRO, NEITHER
from curie_lib.prediction.model.order import UNLABELLED, OrderModel


def test_no_magnet_of_a_held_out_group_is_trained_on():
    table = load_dataset("starter").head(300)
    splits = ladder.group_splits(table, ladder.systems(table["formula"], one_rare_earth=True))
    assert sorted(pd.concat([s.test for s in splits])["formula"]) == sorted(table["formula"])
    for train, test, _ in splits:
        seen = ladder.systems(train["formula"][train["tc"] > 0], one_rare_earth=True)
        assert not set(seen) & set(ladder.systems(test["formula"], one_rare_earth=True))


def test_a_source_that_is_left_out_has_no_vote():
    rows = [("Fe", 1043, "a"), ("Ni", 627, "a"), ("Gd", 293, "a")]
    rows += [("Fe", 900, "b"), ("Fe", 900, "b"), ("Ni", 620, "b"), ("Co", 1388, "b")]
    reports = pd.DataFrame(rows, columns=["formula", "tc", "source"]).assign(reference="")
    train, test, _ = ladder.source_split(reports, ["b"], known=["Fe"])
    assert dict(zip(train["formula"], train["tc"], strict=True)) == {
        "Fe": 1043,
        "Ni": 627,
        "Gd": 293,
    }
    assert test[["formula", "new_to_all"]].to_numpy().tolist() == [["Ni", False], ["Co", True]]


def test_hidden_systems_leave_every_list_of_labels():
    model = CurieRegressor().fit(
        ["Fe", "Ni", "Fe3O4"], [1043, 627, 858], unlabelled=["Mn4O5", "NiK"]
    )
    ladder.hide_labels(model, ["Mn-O"])
    ferromagnets, others = model.labels_
    left = set(ladder.systems([*ferromagnets, *others["formula"], *model.unlabelled_]))
    assert "Mn-O" not in left and {"Ni-O", "K-Ni", "Fe"} <= left


def test_an_unlabelled_compound_is_not_judged_by_its_own_guessed_label():
    ours = magnets()["formula"][::4].tolist()
    others = nonferromagnets()["formula"][::6].tolist()
    planted = [f"Fe{90 - x}Co{x}Ta10" for x in range(10, 70, 2)]  # ferromagnets, but not labelled
    asked = share_matrix(planted)

    def p_ferro(classes_of_planted):
        shares = share_matrix([*ours, *others, *planted[: len(classes_of_planted)]])
        kinds = [ANTIFERRO, NEITHER] * len(others)
        classes = np.array([FERRO] * len(ours) + kinds[: len(others)] + classes_of_planted)
        encoder, X = Encoder.fit_and_encode(shares)
        return OrderModel.fit(X, shares, classes).chances(encoder(asked), asked)[:, FERRO]

    plain, misled, told = (p_ferro(c * len(planted)) for c in ([], [UNLABELLED], [NEITHER]))
    assert np.mean(told) < 0.2 < 0.8 < np.mean(misled)
    np.testing.assert_allclose(misled, plain, atol=0.1)


def test_a_held_out_ferromagnetic_element_is_not_trained_on_at_zero_kelvin():
    formulas = ["Fe", "Co", "Gd", "FeCo", "GdCo5", "GdFe2", "Fe3Al", "Co2B", "GdAl2"]
    table = pd.DataFrame({"formula": formulas, "tc": 500.0, "source": "", "weight": 1.0})
    for train, _, _ in ladder.group_splits(table, np.arange(len(table))):
        at_zero = set(train["formula"][train["tc"] == 0])
        assert at_zero and not at_zero & {"Fe", "Co", "Gd"}
