"""What the explorers answer, without a browser."""

import io
import subprocess
import sys

import ipywidgets
import nbformat
import pandas as pd
import pytest

from curie_lib.display.explorers import (
    SharedModel,
    composition_explorer,
    forest_explorer,
    formula_explorer,
    lookup_explorer,
    samples_explorer,
    screen_explorer,
    series_explorer,
    table_explorer,
)
from curie_lib.display.explorers.controls import number
from curie_lib.display.explorers.files import File, Upload
from curie_lib.display.explorers.frame import descendants
from curie_lib.inputs.measurements import read_measurements
from curie_lib.prediction.baselines import paper_forest
from curie_lib.prediction.screen import screen
from curie_lib.reproduce import report
from curie_lib.support.paths import notebook_dir


def fill(explorer, **values):
    """Set the controls that have these labels, all at once."""
    controls = {getattr(w, "description", ""): w for w in descendants([explorer])}
    with explorer.at_once():
        for label, value in values.items():
            controls[label].value = value
    return explorer


def downloaded(explorer, what):
    return pd.read_csv(io.BytesIO(explorer.downloads.offered[f"Download {what} (CSV)"].make()))


def test_the_papers_explorers_import_nothing_of_the_predictor():
    script = (
        "import sys; from curie_lib.display.explorers import "
        "descriptor_explorer, forest_explorer, kernel_explorer; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    product = ("prediction.model", "prediction.series", "prediction.screen", "inputs.tables")
    assert [name for name in loaded if name.removeprefix("curie_lib.").startswith(product)] == []


def test_a_forests_peak_between_grid_points_is_found():
    table = pd.DataFrame({"formula": ["CuCr2Se4", "Cu7Cr14Se29", "Cu"], "tc": [437.0, 100, 10]})
    forest = paper_forest(n_estimators=1).set_params(randomforestregressor__bootstrap=False)
    explorer = forest_explorer({"All": forest.fit(table["formula"], table["tc"])}, table)
    assert "hottest at CuCr2Se4, 437 K" in fill(explorer, Third="Se").text.value


def test_a_listed_compound_between_grid_points_can_be_the_hottest(starter_model):
    explorer = fill(composition_explorer(starter_model), First="Cu", Second="Cr", Third="Se")
    assert "CuCr2Se4" in explorer.text.value


def test_the_order_of_two_elements_changes_no_status(starter_model):
    def statuses(first, second):
        explorer = fill(composition_explorer(starter_model), First=first, Second=second)
        return downloaded(explorer, "the predictions")["status"].value_counts().to_dict()

    assert statuses("Fe", "Co") == statuses("Co", "Fe")


@pytest.mark.parametrize(("text", "value"), [("0,125", 0.125), (" −5,5 ", -5.5), ("1e3", 1000)])
def test_a_number_is_read_as_people_type_it(text, value):
    assert number(ipywidgets.Text(text)) == value


@pytest.mark.parametrize("text", ["", "nan", "inf", "hot", "1,043"])
def test_a_field_that_holds_no_definite_number_is_named(text):
    with pytest.raises(ValueError, match="'Target'"):
        number(ipywidgets.Text(text, description="Target"))


def test_the_screens_controls_give_the_librarys_list(starter_model):
    wishes = {"Tc": "target_tc", "Temperature (K)": "295", "With": "mn", "Without": "As, sb"}
    explorer = fill(screen_explorer(starter_model, data="starter"), **wishes, **{"No cobalt": True})
    limits = {"require": ["Mn"], "exclude": ["As", "Sb"], "cobalt_free": True}
    expected = screen(starter_model, data="starter", target_tc=295, **limits)
    assert downloaded(explorer, "the list")["formula"].tolist() == expected["formula"].tolist()
    assert "Xx" in fill(explorer, With="Xx").error.value


def test_a_look_up_takes_a_formula_or_a_system(starter_model):
    explorer = lookup_explorer(starter_model, "Fe₁₄Nd₂B", data="starter")
    assert downloaded(explorer, "the reports")["formula"][0] == "Nd2Fe14B"
    assert "MnBi" in fill(explorer, **{"Formula or system": "bi-mn"}).table.value
    nothing = fill(explorer, **{"Formula or system": "Os5Tl7", "Within (at.%)": "0"})
    assert "Raise &#x27;Within (at.%)&#x27;" in nothing.text.value and not nothing.table.value


@pytest.mark.parametrize("make", [series_explorer, screen_explorer, table_explorer])
def test_every_menu_shows_its_choice(make, starter_model):
    menus = [w for w in descendants([make(starter_model)]) if isinstance(w, ipywidgets.Dropdown)]
    assert menus and None not in [menu.label for menu in menus]
    options = [menu.options for menu in menus if isinstance(menu.options, dict)]
    assert not any(None in named.values() for named in options)  # which would blank it again


def send(explorer, name, content):
    """Upload a file."""
    (upload,) = [widget for widget in descendants([explorer]) if isinstance(widget, Upload)]
    upload.value = File(name, len(content), content)


def test_a_unit_that_was_chosen_for_one_sheet_is_asked_for_again_on_the_next(starter_model):
    with pd.ExcelWriter(content := io.BytesIO(), engine="xlsxwriter") as book:
        for sheet, tc in {"May": 354, "June": 627}.items():
            pd.DataFrame({"Formula": ["Ni"], "Tc": [tc]}).to_excel(
                book, sheet_name=sheet, index=False
            )
    send(explorer := table_explorer(starter_model), "a.xlsx", content.getvalue())
    fill(explorer, Sheet="May")
    assert "mean absolute error" in fill(explorer, Unit="C").text.value
    assert "the menu &#x27;Unit&#x27;" in fill(explorer, Sheet="June").text.value


KINDS = "Name,Formula,Tc (K),TN (K),Order\n007,Ni9Cu,0.15,,\nb,Mn9CrO10,,121,AFM\nc,Ni3Cu7,,,PM\n"


def test_samples_of_every_kind_come_back_whole_from_their_downloads(starter_model):
    lab = SharedModel(starter_model)
    _, listing, uploading = samples_explorer(lab).children
    send(uploading, "kinds.csv", KINDS.encode())
    assert "Néel point the mean absolute error" in uploading.text.value
    given = lab.model.samples_
    assert given["name"].tolist() == ["007", "b", "c"]
    assert given[["tc", "t_neel"]].fillna(0).to_numpy().tolist() == [[0.15, 0], [0, 121], [0, 0]]
    for download in listing.downloads.offered.values():
        other = SharedModel(starter_model)
        send(samples_explorer(other), download.name, download.make())
        pd.testing.assert_frame_equal(other.model.samples_, given)
    assert starter_model.samples_.empty


def test_a_file_replaces_only_its_own_earlier_version_and_is_scored_as_new(starter_model):
    lab = SharedModel(starter_model)
    follower, (_, _, uploading) = formula_explorer(lab), samples_explorer(lab).children
    fill(follower, Formula="Fe57Pd43")
    for name, row in [("a", "Fe57Pd43,600"), ("b", "Co6Pt,900"), ("a", "Fe57Pd43,650")]:
        send(uploading, f"{name}.csv", f"Formula,Tc (K)\n{row}\n".encode())
    assert lab.samples[["origin", "tc"]].to_numpy().tolist() == [["b.csv", 900], ["a.csv", 650]]
    assert "in the place of the 1" in uploading.text.value
    assert "On 1 new compound" in uploading.text.value
    assert "Listed: 650 K; source: yours" in follower.text.value


def test_too_many_samples_are_refused_and_change_nothing(starter_model):
    lab = SharedModel(starter_model)
    table = pd.DataFrame({"Formula": ["Gd"] * 5001, "Tc (K)": 293})
    with pytest.raises(ValueError, match="5,001 samples"):
        lab.add(read_measurements(table), "many")
    assert lab.model is starter_model


def test_notebook_09_learns_the_file_that_was_uploaded_in_it(starter_model, monkeypatch):
    said = []
    monkeypatch.setattr(report, "display", lambda shown, **options: said.append(shown))
    monkeypatch.setattr(report, "use_style", lambda: None)
    (path,) = notebook_dir().glob("09_*.ipynb")
    parameters, *cells = [c.source for c in nbformat.read(path, 4).cells if c.cell_type == "code"]
    place, names = cells.index("samples_explorer(lab)"), {}
    exec("\n".join([parameters, "data = 'starter'", *cells[:place]]), names)
    send(eval(cells[place], names), "mine.csv", b"Formula,Tc (K)\nNi,354\n")
    exec(cells[place + 1], names)
    assert names["taught"].samples_["tc"].tolist() == [354]
    assert said[-1].data.endswith("Conflicts: Ni.")
