"""The staged search from end to end, and its saved result."""

import json
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import LeaveOneOut

from curie_lib import load_dataset, score_subset, search_subsets
from curie_lib.selection.choice import choose_subset
from curie_lib.selection.descriptors import DESCRIPTORS
from curie_lib.selection.exhaustive import scan
from curie_lib.selection.kernel_ridge import scale_columns
from curie_lib.selection.stored import load_run
from curie_lib.selection.subsets import waiting
from curie_lib.selection.subsets.finalists import rescore

# With leave-one-out as the protocol all stages agree, so the search has to be exact.
PROTOCOL = {"cv": LeaveOneOut(), "gammas": [0.3, 3.0], "lambdas": [0.001, 0.1], "n_jobs": 1}


@pytest.fixture(scope="module")
def planted():
    """y depends on b and d, and k mirrors b."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((30, 10)), columns=list("abcdefghij")).assign(k=lambda X: -X["b"])
    return X, np.sin(4 * X["b"]) + 3 * X["d"] ** 2 + 0.05 * rng.normal(size=30)


@pytest.fixture(scope="module")
def searched(planted, tmp_path_factory):
    path = tmp_path_factory.mktemp("run") / "run.json"
    options = {"without": [["b", "k"]], "save": path}
    with pytest.warns(UserWarning, match="'b' = 'k'"), pytest.MonkeyPatch.context() as patch:
        patch.setattr(waiting, "FEW_SECONDS", 0)  # or every subset would be a finalist
        return search_subsets(*planted, method="exhaustive", **options, **PROTOCOL), path


def test_finds_the_true_best_of_each_size_under_each_constraint(planted, searched):
    X, y = planted
    truth = rescore(scale_columns(X), y.to_numpy() - y.mean(), range(1, 2**11), list(X), **PROTOCOL)
    run = load_run(searched[1])
    single = [{kind: [name]} for name in X for kind in ("without", "require")]
    for constraint in [{}, {"without": ["b", "k"]}, *single]:
        without, require = (set(constraint.get(kind, [])) for kind in ("without", "require"))
        allowed = truth[[require <= set(s) and without.isdisjoint(s) for s in truth["subset"]]]
        expected = allowed.groupby("size")["r2"].max()
        found = run.best_by_size(**constraint)
        assert found["r2"].to_dict() == pytest.approx(expected.to_dict(), abs=1e-4)
        assert set(found["subset"]) <= set(allowed["subset"])
    assert {"b", "d"} <= set(searched[0].loc[0, "subset"]) <= {"b", "d", "k"}


def test_the_saved_run_holds_the_result_and_accounts_for_every_subset(searched):
    found, run = searched[0], load_run(searched[1])
    pd.testing.assert_frame_equal(run.finalists, found, atol=1e-8, check_dtype=False)
    stages = run.stages
    assert run.histogram.sum(axis=1).tolist() == stages["subsets"].tolist()
    assert stages["subsets"].sum() == 2**11 - 1
    assert stages["models"].sum() == 3 * 2**9 - 1
    assert stages["screened"].any()
    assert (stages[["screened", "full_grid"]].max(axis=1) == stages["models"]).all()
    with pytest.raises(ValueError, match="kept no best subsets"):
        run.best_by_size(without=["a", "c"])


def test_unreadable_runs_and_bad_paths_are_refused(planted, searched, tmp_path):
    future = json.loads(searched[1].read_text()) | {"format": "curie subsets run 2"}
    for content in "", "[]", json.dumps(future):
        (tmp_path / "run.json").write_text(content)
        with pytest.raises(ValueError, match="not a saved run"):
            load_run(tmp_path / "run.json")
    with pytest.raises(ValueError, match=r"end .* in \.json"):
        search_subsets(planted[0][["a"]], planted[1], method="exhaustive", save=tmp_path / "x.csv")


def test_one_column_and_only_twins(planted):
    X, y = planted
    found = search_subsets(X[["d"]], y, method="exhaustive", **PROTOCOL)
    assert found["subset"].tolist() == [("d",)]
    with pytest.warns(UserWarning, match="Duplicate"):
        found = search_subsets(X[["b", "k"]], y, method="exhaustive", **PROTOCOL)
    assert set(found["subset"]) == {("b",), ("b", "k")}


def test_the_bundled_run_is_complete_fresh_and_reproducible():
    run, core = load_run(), load_dataset("rare_earth").query("core")
    X, y = core[list(DESCRIPTORS)], core["tc"]
    assert run.histogram.to_numpy().sum() == 2**28 - 1
    assert not run.is_stale(X, y)
    assert run.is_stale(X, y.mask(y == y.max(), y.max() + 0.1))
    assert run.is_stale(X[1:], y[1:])
    assert run.is_stale(X.assign(C_R=X["C_R"] ** 2), y)
    for row in run.best_by_size(without=["Z_T"])[::4].itertuples():
        live = score_subset(scale_columns(X[list(row.subset)]), y)
        assert live.r2 == pytest.approx(row.r2, abs=1e-6)


def test_a_centred_run_knows_its_table_whatever_the_zero(planted, tmp_path):
    X, y = planted[0][["b", "d"]], planted[1]
    search_subsets(X, y, method="exhaustive", save=tmp_path / "run.json")
    run = load_run(tmp_path / "run.json")
    assert not run.is_stale(X, y)
    assert not run.is_stale(X, y + 273.15)
    assert run.is_stale(X, y**2)


def test_the_estimate_covers_every_stage(monkeypatch):
    monkeypatch.setattr(scan, "core_seconds", lambda workload: 86400.0 * 100)
    monkeypatch.setattr(waiting, "timed_loo_seconds", waiting.loo_seconds)  # on any machine
    rng = np.random.default_rng(0)
    stages = r"grid points [\d.]+ (h|min), scanning .*, refining .*, the nested"
    with warnings.catch_warnings(action="error"), pytest.raises(UserWarning, match=stages):
        choose_subset(rng.random((2000, 12)), rng.random(2000), method="exhaustive", n_jobs=1)
