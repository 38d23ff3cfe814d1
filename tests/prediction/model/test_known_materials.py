"""The default model, offline and with the published data, on the materials that people know."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from curie_lib import CurieRegressor, default_model, load_dataset, parse_formula
from curie_lib.inputs.formulas.series import FormulaSeries
from curie_lib.inputs.reports import TEXT_MINED
from curie_lib.prediction.series import members


@pytest.fixture(scope="module", params=["starter", "published"])
def model(request):
    if request.param == "published":
        request.getfixturevalue("published")
    return default_model(request.param, progress=False)


@pytest.mark.parametrize(
    ("formula", "tc"),
    [
        ("NiFe2O4", 858),
        ("FePt", 750),
        ("FeNi", 785),
        ("FePd", 730),
        ("Fe-3 wt.% Si", 1018),
        ("Fe0.999999Al0.000001", 1043),
        ("Ni70Cu30", 295),
        ("Y3Fe5O12", 560),
        ("Gd", 293),
    ],
)
def test_textbook_curie_points_are_looked_up(model, formula, tc):
    row = model.explain([formula]).iloc[0]
    assert (row["tc"], row["status"]) == (pytest.approx(tc, abs=30, rel=0.05), "ok")


def test_the_mn_fe_p_si_magnetocalorics_order_near_room_temperature(model):
    family = [
        "MnFeP0.6Si0.4",
        "Mn1.1Fe0.9P0.55Si0.45",
        "Mn1.3Fe0.7P0.5Si0.5",
        "Mn1.2Fe0.8P0.45Si0.55",
    ]
    assert model.explain(family)["tc"].between(215, 365).all()


def test_everyday_non_ferromagnets_are_told_from_unlikely_ferromagnets(model):
    others = [
        "FeS2",
        "FeSe",
        "Ni80Cr20",
        "TiCoSb",
        "Fe-18Cr-8Ni (wt.%)",
        "Fe-18.5Cr-9Ni-1Mn (wt.%)",
    ]
    rows = model.explain(others)
    assert set(rows["status"]) == {"nonmagnetic"} and rows["p_ferro"].max() < 0.1
    rows = model.explain(["ZrZn2", "CrI3", "SrRuO3", "Cu2MnAl", "Fe-17 wt.% Cr", "Fe-16 wt.% Cr"])
    assert set(rows["status"]) == {"ok"} and rows["p_ferro"].min() > 0.9


def test_hematite_is_an_antiferromagnet_and_maghemite_is_named(model):
    row = model.explain(["Fe2O3"]).iloc[0]
    assert (row["status"], row["t_neel"]) == ("antiferromagnet", pytest.approx(955, abs=20))
    assert "K for maghemite" in row["note"] and np.isnan(row["tc"])


@pytest.mark.parametrize(
    ("formula", "t_neel"),
    [("MnTe", 307), ("CrSb", 705), ("Mn3Sn", 420), ("MnBi2Te4", 24), ("NiO", 523)],
)
def test_a_listed_antiferromagnet_is_looked_up_with_its_neel_point(model, formula, t_neel):
    row = model.explain([formula]).iloc[0]
    assert row["status"] == "antiferromagnet" and np.isnan(row["tc"])
    assert row["t_neel"] == pytest.approx(t_neel, abs=3, rel=0.05)
    assert row["t_neel_low"] < row["measured_neel"] < row["t_neel_high"]
    assert row["nearest_antiferro"].startswith(formula) and row["source"]


def test_an_unlisted_diluted_antiferromagnet_gets_no_curie_point(model):
    row = model.explain(["Ni0.85Mg0.15O"]).iloc[0]
    assert (row["status"], row["source"]) == ("antiferromagnet", "") and np.isnan(row["tc"])
    assert 380 < row["t_neel"] < 480


def test_compounds_that_were_once_sure_ferromagnets_are_not_ok(model):
    rows = model.explain(
        ["Mn23C6", "Mn5C2", "Fe3BO5", "Nd6Fe13Si", "Co3SnInS2", "Ni50Mn45Sn5", "Cr0.9Mn0.1Sb"]
    )
    assert "ok" not in rows["status"].tolist()
    assert "closed" not in model.explain(["KV2Se2O"])["note"][0]


def curve(model, formula, low, high):
    return model.predict(members(FormulaSeries(formula), (low, high)))


def turning_back(tc, trend):
    """How far a curve that should only rise, or only fall, goes the other way."""
    rising = tc if trend == "rises" else -tc
    return (np.maximum.accumulate(rising) - rising).max()


def test_forty_monotone_series_hardly_turn_back(published):
    model = default_model(progress=False)
    series = pd.read_csv(Path(__file__).with_name("monotone_series.tsv"), sep="\t")
    curves = (curve(model, row.formula, row.low, row.high) for row in series.itertuples())
    turns = pd.Series(map(turning_back, curves, series["trend"]), series["formula"])
    assert len(turns) == 40 and turns.max() < 30
    # These two overshoot in a gap between their listed rows, more or less with each seed.
    assert turns.drop(["Ni1-xPdx", "Sm2Fe17Nx"]).gt(10).sum() <= 1


def test_one_bad_row_or_another_form_does_not_bend_a_curve(model):
    assert model.predict(["Fe93Cr7"])[0] == pytest.approx(1035, abs=20)
    assert abs(np.diff(model.predict([f"Fe{100 - x}Cr{x}" for x in range(40, 60)]))).max() < 30
    for metal in ("Ni", "Co", "Mn"):
        tc = curve(model, f"{metal}1-xZnxFe2O4", 0, 1)
        assert turning_back(tc, "falls") < 10 and tc[90] < 170
    hydrides = ["LaFe11.74Si1.26H1.53", "LaFe11.41Mn0.33Si1.26H1.53"]
    assert model.predict(hydrides) == pytest.approx([350, 295], abs=12)
    assert np.ptp(model.predict_interval(["NiFe1.5Al0.5O4"])) > 120


def test_planted_text_mined_rows_are_doubted_and_move_their_series_little():
    table = load_dataset("reference", data="starter")
    wrong = {"Ni82Cu18": 300, "Fe68Cr32": -300, "Ni0.55Zn0.45Fe2O4": 300, "Co43Ni57": -300}
    wrong |= {"La0.7Ca0.17Sr0.13MnO3": 300, "Y3Fe4.4Al0.6O12": -300}

    def fitted(rows):
        return CurieRegressor(calibrate=False).fit(
            rows["formula"], rows["tc"], source=rows["source"]
        )

    before = fitted(table).predict(list(wrong))
    planted = pd.DataFrame({"formula": list(wrong), "tc": before + list(wrong.values())})
    after = fitted(pd.concat([table, planted.assign(source=TEXT_MINED)]))
    assert abs(after.predict(list(wrong)) - before).max() <= 15
    assert after.training_.query("source == @TEXT_MINED")["doubted"].tolist() == [True] * len(wrong)


@pytest.mark.parametrize(("share", "most"), [(1e-4, 3), (1e-3, 15)])
def test_a_trace_of_any_element_moves_tc_little(model, share, most):
    rng = np.random.default_rng(0)
    hosts = list(map(parse_formula, model.training_.query("tc > 0")["formula"]))
    doped = [
        {s: x * (1 - share) for s, x in host.items()} | {dopant: host.get(dopant, 0) + share}
        for host, dopant in zip(
            hosts, rng.choice(model.elements_, len(hosts)).tolist(), strict=True
        )
    ]
    assert np.quantile(abs(model.predict(doped) - model.predict(hosts)), 0.99) <= most


def test_every_value_of_our_own_tables_is_labelled(starter_model):
    rows = starter_model.explain(["Fe", "Ni80Cu20", "NiO", "Fe77Co23"])
    labels = ["model-compiled", "model-compiled (approximate)", "model-compiled", ""]
    assert rows["source"].tolist() == labels
    assert (rows["nearest"].str.count("K, model-compiled") == rows["nearest"].str.count(" K")).all()


def test_a_cuprate_superconductor_gets_no_curie_point(model):
    row = model.explain(["Y0.8Ca0.2Ba2Cu3O7"]).iloc[0]
    assert np.isnan(row["tc"]) and row["status"] != "ok"
