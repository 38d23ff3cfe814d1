"""Where the commands and the library write: under ``~``, and never over an input."""

import os

import pandas as pd
import pytest

from curie_lib import load_model
from curie_lib.cli import main
from curie_lib.selection.stored import load_run, save_run
from curie_lib.support.paths import atomic_path

TABLE = "formula,Tc (K)\nFe3Al,760\n"
TRAIN = ["--data", "starter", "--train", "table.csv"]
SERIES = ["series", "Fe1-xCox", "--x", "0:0.5"]
SEARCH = ["subsets", "table.csv", "--target", "tc", "--method", "exhaustive"]


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty home folder, beside a working folder that holds only ``table.csv``."""
    home, work = tmp_path / "home", tmp_path / "work"
    home.mkdir()
    work.mkdir()
    (work / "table.csv").write_text(TABLE)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.chdir(work)
    yield home
    assert not (work / "~").exists()


def test_a_command_writes_under_the_home_folder(home, starter_model):
    outputs = ["--out=~/a.csv", "--notices=~/b.csv", "--plot=~/c.png", "--save=~/d.curie"]
    assert main([*SERIES, *TRAIN, *outputs]) == 0
    assert {"a.csv", "b.csv", "c.png", "d.curie"} <= set(os.listdir(home))


def test_a_name_that_only_starts_with_a_tilde_is_a_file_in_the_working_folder(home, starter_model):
    os.rename("table.csv", "~old.csv")
    assert main(["predict", "--data", "starter", "--file=~old.csv", "--out=~new.csv"]) == 0
    assert pd.read_csv("./~new.csv")["formula"].tolist() == ["Fe3Al"] and not os.listdir(home)


def test_a_search_keeps_its_files_under_the_home_folder(home):
    rows = {"a": [1, 2, 3, 4, 5, 6] * 2, "b": range(12), "tc": [3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8]}
    pd.DataFrame(rows).to_csv("table.csv", index=False)
    search = [*SEARCH, "--jobs", "1"]
    assert main([*search, "--shard", "1/1", "--checkpoint=~/scan.npz"]) == 0
    assert main([*search, "--no-nested", "--merge=~/scan.npz", "--save=~/runs/run.json"]) == 0
    assert load_run("~/runs/run.json").names == ["a", "b"]
    assert (home / "runs" / "run.json").is_file()


def test_the_library_writes_under_the_home_folder(home, starter_model):
    starter_model.save("~/lab.curie")
    save_run(load_run(), "~/run.json")
    assert {"lab.curie", "run.json"} <= set(os.listdir(home))
    assert load_model("~/lab.curie").predict(["Fe3Al"]) == starter_model.predict(["Fe3Al"])


def test_a_tilde_that_names_no_home_is_part_of_the_name(home):
    with atomic_path("~old results.csv") as temporary:
        temporary.write_text("new")
    assert "~old results.csv" in os.listdir()


@pytest.mark.parametrize("link", [os.symlink, os.link])
@pytest.mark.parametrize(
    ("command", "option", "name"),
    [
        (["predict", "Fe", *TRAIN], "--save", "link.curie"),
        (["predict", "Fe", *TRAIN], "--notices", "link.csv"),
        (["predict", "--data", "starter", "--file", "table.csv"], "--save", "link.curie"),
        (["predict", "--data", "starter", "--file", "table.csv"], "--out", "link.csv"),
        (["screen", *TRAIN], "--save", "link.curie"),
        ([*SERIES, *TRAIN], "--plot", "link.png"),
        (SEARCH, "--save", "link.json"),
        (SEARCH, "--checkpoint", "link.npz"),
        (SEARCH, "--out", "link.csv"),
    ],
)
def test_no_output_replaces_an_input_through_a_link(home, capsys, link, command, option, name):
    link(os.path.abspath("table.csv"), home / name)
    assert main([*command, option, f"~/{name}"]) == 2
    assert "is an input and is not overwritten" in capsys.readouterr().err
    assert (home / name).read_text() == TABLE


@pytest.mark.parametrize(
    "command",
    [
        ["predict", "Fe", *TRAIN, "--out", "out.csv", "--save", "link.curie"],
        [*SERIES, *TRAIN, "--notices", "out.csv", "--plot", "link.png"],
        [*SEARCH, "--checkpoint", "run.json", "--save", "./run.json"],
    ],
)
def test_no_output_replaces_another(home, capsys, command):
    os.symlink("out.csv", "link.curie")
    os.symlink("out.csv", "link.png")
    assert main(command) == 2
    assert "name the same file" in capsys.readouterr().err
