import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure

from curie_lib import parse_formula
from curie_lib.display.series_text import findings
from curie_lib.display.system_plots import series_plot
from curie_lib.prediction.series import predict_series


class Planted:
    """A model of Fe-Co whose Tc is a given function of the cobalt fraction, ± 20 K."""

    def __init__(self, tc, listed=None):
        self.tc = tc
        columns = ["formula", "tc", "source"]
        self.magnets_ = pd.DataFrame(listed or [("Ni", 627.0, "DS1")], columns=columns)
        self.forms_ = pd.DataFrame(columns=["formula", "form", "tc", "source"])
        self.labels_ = None, pd.DataFrame({"formula": ["FeO"], "kind": "afm", "source": "list"})

    def explain(self, formulas, level):
        tc = np.array([self.tc(parse_formula(f).get("Co", 0)) for f in formulas], dtype=float)
        rows = {"tc": tc, "tc_low": tc - 20, "tc_high": tc + 20, "p_ferro": 1.0 * (tc > 0)}
        return pd.DataFrame(rows | {"status": np.where(tc > 0, "ok", "nonmagnetic")})


def test_nickel_copper_falls_smoothly_to_room_temperature_at_30_percent(starter_model):
    series = predict_series(starter_model, "Ni1-xCux", (0, 0.5), target=295, step=0.01)
    (crossing,) = series.crossings.dropna().itertuples()
    assert crossing.x == pytest.approx(0.30, abs=0.02)
    assert crossing.x_low < crossing.x < crossing.x_high
    falls = -np.diff(series.curve["tc"])  # the measured line falls by 11.5 K in each step
    assert 0 < falls.min() <= falls.max() < 30
    ((start, end),) = predict_series(starter_model, "Ni100-xCux", (0, 100)).ordered
    assert (start, end) == (0, pytest.approx(56, abs=6))


@settings(max_examples=20)
@given(st.floats(0.1, 0.9), st.sampled_from([-1000, -400, 400, 1000]))
def test_a_straight_line_meets_the_target_where_it_was_planted(at, slope):
    model = Planted(lambda x: 1000 + slope * (x - at))
    series = predict_series(model, "Fe1-xCox", (0, 1), target=1000)
    reach = 20 / abs(slope)
    expected = np.array([[at, at - reach, at + reach]])
    assert series.crossings[["x", "x_low", "x_high"]].to_numpy() == pytest.approx(
        expected, abs=1e-3
    )
    assert series.next_x == pytest.approx(at, abs=0.0051)


def test_both_sides_of_a_peak_a_near_miss_and_a_miss():
    model = Planted(lambda x: 600 - 1000 * abs(x - 0.5))
    both, near, far = (predict_series(model, "Fe1-xCox", (0, 1), target=t) for t in (400, 610, 700))
    assert both.crossings["formula"].tolist() == ["Fe0.7Co0.3", "Fe0.3Co0.7"]
    assert "x = 0.7 (Fe0.3Co0.7); the 90% interval holds it from x = 0.68 to" in findings(both)[2]
    assert "misses 610 K" in findings(near)[1]
    assert "holds the target from x = 0.49 to 0.51" in findings(near)[1]
    assert (near.next_x, far.next_x, len(far.crossings)) == (0.5, None, 0)


def test_no_crossing_is_made_up_across_a_gap_in_order():
    model = Planted(lambda x: np.nan if 0.305 < x < 0.595 else 100 + 1000 * x)
    series = predict_series(model, "Fe1-xCox", (0, 1), target=550)
    assert series.crossings.empty
    assert series.ordered == [(0, 0.3), (0.6, 1)]


def test_only_compounds_on_the_line_and_in_the_range_are_listed():
    names = ["Fe2B", "Fe50Co16.667B33.333", "Fe1.334Co0.666B", "FeCoB2", "FeCoBC", "Co2B"]
    model = Planted(lambda x: 500, [(name, 500.0, "DS1") for name in names])
    listed = predict_series(model, "(Fe1-xCox)2B", (0, 0.8)).listed
    assert listed["formula"].tolist() == names[:3]
    assert listed["x"].tolist() == pytest.approx([0, 0.25, 0.333], abs=1e-4)


def test_a_sample_that_was_made_is_not_asked_for_again():
    model = Planted(lambda x: 1000 * x + 100, [("FeCo", 600.0, "yours")])
    assert predict_series(model, "Fe1-xCox", (0, 1), target=600).next_x in (0.49, 0.51)


def test_one_wide_interval_far_from_the_crossing_does_not_draw_the_next_sample():
    class Disputed(Planted):
        def explain(self, formulas, level):
            rows = super().explain(formulas, level)
            return rows.assign(tc_high=rows["tc_high"].mask(rows.index == 0, 900))

    series = predict_series(Disputed(lambda x: 1000 * x + 100), "Fe1-xCox", (0, 1), target=600)
    assert series.next_x == 0.5


def test_the_crossing_that_your_samples_bracket_beats_one_beyond_all_data():
    def tc(x):  # steep and bracketed at 0.2; shallow, and so less certain, at 0.8
        return np.interp(x, [0, 0.4, 1], [200, 600, 300])

    yours = [("Fe0.9Co0.1", 300.0, "yours"), ("Fe0.7Co0.3", 500.0, "yours")]
    published = [("Fe0.4Co0.6", 500.0, "DS1"), ("Co", 300.0, "DS1")]
    for listed, second in [(yours, "the model alone"), (yours + published, "listed values")]:
        series = predict_series(Planted(tc, listed), "Fe1-xCox", (0, 1), target=400)
        assert series.crossings["support"].tolist() == ["your samples", second]
        assert series.next_x == 0.2
        assert "Your samples lie to both sides" in findings(series)[1]
    assert predict_series(Planted(tc, published), "Fe1-xCox", (0, 1), target=400).next_x == 0.8


def test_values_that_scatter_around_the_target_still_support_their_crossing():
    def tc(x):
        return np.interp(x, [0, 0.5, 1], [200, 700, 200])

    near = [("Fe0.815Co0.185", 390.0), ("Fe0.805Co0.195", 402.0), ("Fe0.79Co0.21", 408.0)]
    listed = [(*row, "DS1") for row in [*near, ("FeCo", 700.0), ("Co", 200.0)]]
    series = predict_series(Planted(tc, listed), "Fe1-xCox", (0, 1), target=400)
    assert series.crossings["support"].tolist() == ["listed values"] * 2
    assert series.next_x == 0.2


def test_a_real_line_shows_both_orders_and_marks_an_unusual_form(starter_model):
    series = predict_series(starter_model, "La1-xCaxMnO3", (0, 1), target=295)
    assert series.antiferro[0][0] == 0 and series.antiferro[-1][1] == 1
    assert series.next_x is None or 0.25 <= series.next_x <= 0.45
    end = predict_series(starter_model, "Ni1-xZnxFe2O4", (0, 1), target=500)
    zinc = end.listed.query("x == 1")
    assert zinc["form"].ne("").tolist() == zinc["tc"].notna().tolist()
    assert zinc["t_neel"].max() < 20 < zinc["tc"].min()
    labels = {line.get_label() for line in series_plot(end, ax=Figure().subplots()).lines}
    assert {"Curie point", "Néel point", "Listed Néel point", "Unusual form"} <= labels


class Fading(Planted):
    """Past `end`, ferromagnetism gives way to an antiferromagnet with a Néel point of 500x K."""

    end = 0.5

    def explain(self, formulas, level):
        rows = super().explain(formulas, level)
        x = np.array([parse_formula(formula).get("Co", 0) for formula in formulas])
        past = x > self.end + 1e-9
        neel = {"t_neel": 500 * x, "t_neel_low": 500 * x - 20, "t_neel_high": 500 * x + 20}
        chances = {"p_ferro": np.where(past, 0.2, 0.9), "p_antiferro": np.where(past, 0.8, 0.1)}
        return rows.assign(**neel, **chances, status=np.where(past, "antiferromagnet", "ok"))


@settings(max_examples=25)
@given(st.floats(0.05, 0.95), st.none() | st.floats(100, 900))
def test_no_advised_sample_probably_lacks_the_order(end, target):
    model = Fading(lambda x: 100 + 800 * x)
    model.end = end
    for order in ("ferro", "antiferro"):
        x = predict_series(model, "Fe1-xCox", (0, 1), target=target, order=order).next_x
        assert x is None or (x <= end + 1e-9) == (order == "ferro")


def test_a_crossing_without_the_order_is_called_doubtful_and_not_advised():
    series = predict_series(Fading(lambda x: 100 + 800 * x), "Fe1-xCox", (0, 1), target=700)
    order, crossing, advice = findings(series)
    assert "only for x = 0 to 0.5. Antiferromagnetic order is probable for x = 0.51 to 1" in order
    assert crossing.startswith("Doubtful: the curve meets 700 K at x = 0.75") and "20%" in crossing
    assert advice == "No sample in this range is likely to reach 700 K."


def test_once_a_sample_of_yours_meets_the_target_another_is_optional():
    advice = {}
    for source in ("yours", "DS1"):
        model = Planted(lambda x: 100 + 800 * x, [("FeCo", 500.5, source)])
        advice[source] = " ".join(findings(predict_series(model, "Fe1-xCox", (0, 1), target=500)))
    assert "500.5 K already. If you want one more sample" in advice["yours"]
    assert "Measure next" in advice["DS1"] and "Measure next" not in advice["yours"]


def test_the_target_of_a_line_of_antiferromagnets_is_a_neel_point():
    series = predict_series(Fading(lambda x: 100), "Fe1-xCox", (0.6, 1), target=400)
    assert (series.order, series.next_x) == ("antiferro", 0.8)
    assert findings(series)[1].startswith("A Néel point of 400 K is reached at x = 0.8 ")


def test_a_coarse_step_or_a_published_value_does_not_push_the_sample_off_the_crossing():
    model = Planted(lambda x: 1000 * x + 100, [("Fe0.57Co0.43", 530.0, "DS1")])
    assert predict_series(model, "Fe1-xCox", (0, 1), target=530, step=0.25).next_x == 0.43


def test_three_samples_pull_the_curve_between_them(starter_model):
    before = predict_series(starter_model, "La1-xSrxMnO3", (0.15, 0.35)).curve
    made = before.iloc[[0, 50, 100]]
    model = starter_model.with_measurements(made["formula"], made["tc"] - 40)
    series = predict_series(model, "La1-xSrxMnO3", (0.15, 0.35))
    assert (before["tc"] - series.curve["tc"]).between(20, 60).all()
    assert series.listed.query("source == 'yours'")["x"].tolist() == [0.15, 0.25, 0.35]


@pytest.mark.parametrize(
    ("formula", "x", "options", "cause"),
    [
        ("Fe1-xCox", (0, 1.5), {}, "at x = 1.5: the amount 1-x is negative"),
        ("Fe1-xCox", (0.4, 0.1), {}, "lower one first"),
        ("Fe1-xCox", (0, np.nan), {}, "two numbers"),
        ("Fe1-xCox", (0, 1), {"step": 1e-9}, "2,001 points"),
        ("Fe1-xCox", (0, 1), {"target": -5}, "kelvin"),
        ("Fe1-xCox", (0, 1), {"order": "Neel"}, "ferro or antiferro"),
    ],
)
def test_a_bad_request_is_refused_before_the_model_is_asked(formula, x, options, cause):
    with pytest.raises(ValueError, match=cause):
        predict_series(None, formula, x, **options)
