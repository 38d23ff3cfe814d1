"""Teaching a model one's own samples, and keeping it in a file."""

import copy
import json
import subprocess
import sys
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from curie_lib import CurieRegressor, load_dataset, load_model
from curie_lib.inputs.datasets import is_new
from curie_lib.inputs.measurements import read_measurements
from curie_lib.inputs.tables import read_table
from curie_lib.prediction.evaluation import fold_splits
from curie_lib.prediction.model import features
from curie_lib.prediction.model.samples import majority_order
from curie_lib.prediction.own_data import train_model

SAMPLES = Path(__file__).parent / "samples"
ASKED = ["La0.72Sr0.28MnO3", "Fe", "NiO", "Mn3BeOs2", "Fe3Tc", "Cu99Fe", "Xx"]


def manganites(shares):
    return [f"La{1 - x:.2f}Sr{x:.2f}MnO3" for x in shares]


@pytest.fixture(scope="module")
def taught(starter_model):
    samples = manganites([0.2, 0.3, 0.4])
    return starter_model.with_measurements(samples, starter_model.predict(samples) - 30)


def test_three_samples_pull_their_whole_series_and_little_else(starter_model, taught):
    between, elsewhere = manganites([0.22, 0.25, 0.33, 0.37]), ["Fe", "Nd2Fe14B", "Fe3O4", "Gd"]
    np.testing.assert_allclose(taught.predict(between), starter_model.predict(between) - 30, atol=5)
    np.testing.assert_allclose(taught.predict(elsewhere), starter_model.predict(elsewhere), atol=5)
    assert taught.explain(["La0.7Sr0.3MnO3"])["source"][0] == "yours"
    assert starter_model.explain(["La0.7Sr0.3MnO3"])["source"][0] == "model-compiled"


def test_samples_that_do_not_order_teach_the_probability(starter_model):
    samples, between = [f"Co{x}Zr{100 - x}" for x in (70, 74, 78)], ["Co72Zr28", "Co76Zr24"]
    model = starter_model.with_measurements([*samples, "Gd", "NiO"], [0, 0, 0, 0, 300])
    before, after = (m.explain(between)["p_ferro"] for m in (starter_model, model))
    assert (after < before - 0.2).all()
    rows = model.explain([samples[0], "Gd", "NiO"])
    assert rows["status"].tolist() == ["nonmagnetic", "nonmagnetic", "unfamiliar"]
    assert set(rows["source"]) == {"yours"}


def lab_table(name):
    return read_measurements(read_table(SAMPLES / name))


@pytest.mark.parametrize("n", [4, 200, 201])
def test_the_answer_at_a_sample_does_not_depend_on_how_many_there_are(starter_model, n):
    lab = lab_table("lab201.csv")
    lab = pd.concat([lab[lab["input"] == "Nd2Fe14B"], lab[lab["input"] != "Nd2Fe14B"]]).head(n)
    model, _ = train_model(starter_model, lab)
    assert model.predict(["Nd2Fe14B", "La0.7Sr0.3MnO3"]) == pytest.approx([520, 290], abs=3)


def test_a_second_table_adds_to_the_first(starter_model, tmp_path):
    train_model(starter_model, lab_table("january.csv"))[0].save(tmp_path / "lab.curie")
    model, conflicts = train_model(load_model(tmp_path / "lab.curie"), lab_table("february.csv"))
    assert model.samples_["tc"].tolist() == [330, 335, 332, 600, 375]
    row = model.explain(["La0.7Sr0.3MnO3"]).iloc[0]
    assert row[["measured", "measured_min", "measured_max"]].tolist() == [333.5, 330, 375]
    assert row["model"] == "default (starter data) + 5 samples of yours"
    assert conflicts.empty  # they all lie within 50 K of each other and of the listed 370 K


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"order": "ferrimagnet"}, "'ferrimagnet'. Leave it empty"),
        ({"tc": np.nan}, "tc of 'Fe' is nan"),
        ({"t_neel": -3}, "t_neel of 'Fe' is -3"),
        ({"Tc": 1043}, "need the columns"),
    ],
)
def test_samples_that_say_nothing_usable_are_refused(starter_model, columns, message):
    with pytest.raises(ValueError, match=message):
        starter_model.with_samples(pd.DataFrame({"formula": ["Fe"], **columns}))


@pytest.mark.parametrize(
    ("orders", "counted"),
    [
        (["", "paramagnet", "paramagnet"], [False, True, True]),
        (["paramagnet", "antiferromagnet", ""], [False, False, True]),
        (["paramagnet", "antiferromagnet"], [False, True]),
    ],
)
def test_most_samples_decide_the_order_and_a_tie_goes_to_the_ordered_ones(orders, counted):
    tc = [0 if order else 300 for order in orders]
    raw = pd.DataFrame({"formula": "FeRh", "tc": tc, "order": orders})
    assert majority_order(raw).notna().tolist() == counted


def test_samples_can_be_removed_again(starter_model, taught):
    cleared = taught.with_samples(taught.samples_.head(0))
    pd.testing.assert_frame_equal(cleared.explain(ASKED), starter_model.explain(ASKED))


def test_between_samples_of_an_unknown_series_the_curve_follows_their_line(starter_model):
    def member(x):
        return f"Mn{1 - x:.2f}Os{x:.2f}NiBe"

    model = starter_model.with_measurements([member(x) for x in (0, 0.1, 0.2)], [300, 350, 400])
    assert model.predict([member(0.05), member(0.15)]) == pytest.approx([325, 375], abs=8)


@pytest.mark.parametrize(
    ("repeats", "least", "most"), [([329, 330, 331], 2, 12), ([290, 330, 370], 20, 90)]
)
def test_the_band_at_a_sample_follows_the_users_scatter(starter_model, repeats, least, most):
    model = starter_model.with_measurements(manganites([0.3] * 3), repeats)
    assert least < np.ptp(model.predict_interval(manganites([0.3]))) / 2 < most


def test_between_samples_the_band_does_not_reach_out_to_listed_values(starter_model):
    samples, listed = manganites([0.2, 0.4]), manganites([0.3])
    model = starter_model.with_measurements(samples, starter_model.predict(samples) - 150)
    row = model.explain(listed).iloc[0]
    assert row["tc_high"] < row["measured"] - 30


def test_a_large_table_also_teaches_systems_that_it_does_not_hold(starter_model, published):
    (train, test, _), *_ = fold_splits(load_dataset("ds2"), by_system=True)
    test = test[is_new(test["formula"], starter_model.training_["formula"])]
    before = copy.copy(starter_model).set_params(conditional=True)
    after = before.with_measurements(train["formula"], train["tc"])
    errors = [abs(m.predict(test["formula"]) - test["tc"]).mean() for m in (before, after)]
    assert errors[1] < 0.85 * errors[0]


def test_neel_points_pull_the_neel_temperatures_alone(starter_model):
    samples = [f"Ni{1 - x:.2f}Mg{x:.2f}O" for x in (0.12, 0.18, 0.24)]
    asked = ["Ni0.85Mg0.15O", "MnF2", "Fe"]
    lower = starter_model.explain(samples)["t_neel"] - 40
    model = starter_model.with_samples(pd.DataFrame({"formula": samples, "t_neel": lower}))
    before, after = starter_model.explain(asked), model.explain(asked)
    assert (before["t_neel"] - after["t_neel"])[:2].tolist() == pytest.approx([40, 0], abs=6)
    assert after["tc"][2] == before["tc"][2]
    row = model.explain(samples[:1]).iloc[0]
    assert row[["status", "source", "measured_neel"]].tolist() == [
        "antiferromagnet",
        "yours",
        lower[0],
    ]


@pytest.fixture(scope="module")
def file(taught, tmp_path_factory):
    taught.save(path := tmp_path_factory.mktemp("model") / "lab.curie")
    return path


def test_a_saved_model_answers_alike_in_another_process(taught, file):
    script = (
        f"import curie_lib as c, sys; print(c.load_model(sys.argv[1]).explain({ASKED}).to_json())"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, file], text=True)
    assert printed.strip() == taught.explain(ASKED).to_json()
    pd.testing.assert_frame_equal(load_model(file).training_, taught.training_, check_dtype=False)


def changed(file, path, **arrays):
    with path.open("wb") as out:
        np.savez(out, **dict(np.load(file)) | arrays)
    return path


def test_a_damaged_foreign_or_future_file_is_refused(file, tmp_path):
    content, path = file.read_bytes(), tmp_path / "bad.curie"
    middle = len(content) // 2
    flipped = content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]
    for bad in (b"", b"formula,tc\n", content[:middle], flipped):
        path.write_bytes(bad)
        with pytest.raises(ValueError, match="damaged or is not a saved model"):
            load_model(path)
    skip = np.load(file)[name := "model.bundle.curie.blend.trees.skip"]
    for arrays in ({name: 0 * skip}, {name: np.array([{}], object)}):
        with pytest.raises(ValueError, match="damaged"):
            load_model(changed(file, path, **arrays))
    future = np.frombuffer(json.dumps({"format": "curie model 3"}).encode(), np.uint8)
    with pytest.raises(ValueError, match="has the format 'curie model 3'"):
        load_model(changed(file, path, header=future))


def test_the_file_holds_plain_arrays_and_has_a_models_name(taught, file, tmp_path):
    assert all(name.endswith(".npy") for name in zipfile.ZipFile(file).namelist())
    assert all(array.dtype.kind in "biuf" for array in np.load(file).values())
    with pytest.raises(ValueError, match="ends in .curie"):
        taught.save(tmp_path / "lab.xlsx")


@pytest.mark.parametrize("change", ["order", "value"])
def test_a_file_whose_features_differ_from_ours_is_fitted_again(
    tmp_path, monkeypatch, capsys, change
):
    table = load_dataset("starter").iloc[::12]
    model = CurieRegressor(calibrate=False).fit(table["formula"], table["tc"])
    model.with_measurements(["Fe2CoGa"], [1165]).save(tmp_path / "lab.curie")
    before = features._transition_metals

    def changed_features(*args):
        found = before(*args)
        if change == "order":
            return dict(reversed(found.items()))
        return found | {"3d density": 2 * found["3d density"]}

    monkeypatch.setattr(features, "_transition_metals", changed_features)
    again = CurieRegressor.load(tmp_path / "lab.curie")
    assert "fitted again" in capsys.readouterr().err
    assert again.predict(["Fe2CoGa"])[0] == pytest.approx(1165, abs=10)
    assert len(again.training_) == len(table) + 1


def test_a_save_never_drops_samples_unless_told_to(starter_model, taught, tmp_path):
    taught.save(path := tmp_path / "lab.curie")
    kept = path.read_bytes()
    with pytest.raises(ValueError, match="holds 3 sample.*--replace"):
        starter_model.save(path)
    assert path.read_bytes() == kept
    taught.with_measurements(["Fe"], [1040]).save(path)
    assert len(load_model(path).samples_) == 4
    starter_model.save(path, replace=True)
    assert load_model(path).samples_.empty and list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    "old, new, is_refused",
    [
        ({"order": "spin glass"}, {"order": "paramagnet"}, True),
        ({"tc": 400, "name": "batch 3"}, {"tc": 400}, True),
        ({"tc": 400, "name": "batch 3"}, {"tc": 400, "name": "batch 4"}, True),
        ({"tc": 400, "name": "batch 3"}, {"tc": 400, "name": "batch 3"}, False),
        ({"tc": 400}, {"tc": 400, "name": "batch 3"}, False),
    ],
)
def test_a_save_keeps_a_samples_name_and_order(starter_model, tmp_path, old, new, is_refused):
    first, second = (
        starter_model.with_samples(pd.DataFrame([{"formula": "Ni81Cu19", **sample}]))
        for sample in (old, new)
    )
    first.save(path := tmp_path / "lab.curie")
    with pytest.raises(ValueError, match="holds 1 sample") if is_refused else nullcontext():
        second.save(path)
    kept = (first if is_refused else second).samples_
    pd.testing.assert_frame_equal(load_model(path).samples_, kept, check_dtype=False)


def test_a_sample_at_zero_kelvin_leaves_a_listed_antiferromagnet_one(starter_model):
    formulas = ["NiO", "Nd6Fe13Sn"]  # the second is listed without a Néel point
    answers = starter_model.with_measurements(formulas, [0, 0]).explain(formulas)
    assert answers["status"].tolist() == ["antiferromagnet"] * 2


def test_a_save_keeps_a_file_that_is_no_model_or_has_a_table_of_its_own(starter_model, tmp_path):
    (path := tmp_path / "lab.curie").write_text("my notes")
    with pytest.raises(ValueError, match="no model"):
        starter_model.save(path)
    own = CurieRegressor(calibrate=False).fit(["Fe", "Co"], [1043, 1388])
    own.save(path, replace=True)
    with pytest.raises(ValueError, match="table of your own"):
        starter_model.save(path)


def test_of_several_saves_at_once_none_is_lost_unsaid(starter_model, tmp_path):
    def save(tc):
        try:
            starter_model.with_measurements(["Fe"], [tc]).save(tmp_path / "lab.curie")
        except ValueError:
            return None
        return tc

    with ThreadPoolExecutor(4) as pool:
        saved = list(filter(None, pool.map(save, [1001, 1002, 1003, 1004])))
    assert load_model(tmp_path / "lab.curie").samples_["tc"].tolist() == saved
