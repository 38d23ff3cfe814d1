"""The guided search against brute force and planted answers, and the checks of a user's table."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import GroupKFold

from curie_lib import load_dataset, score_subset, search_subsets
from curie_lib.selection.folds import make_folds, paper_cv
from curie_lib.selection.guided import GuidedSearch
from curie_lib.selection.kernel_ridge import scale_columns
from curie_lib.selection.subsets import waiting
from curie_lib.selection.subsets.masks import membership, neighbours

rng = np.random.default_rng(1)
X = pd.DataFrame(rng.random((60, 10)), columns=list("abcdefghij"))
Y = 500 * np.sin(3 * X["b"]) + 400 * X["e"] * X["h"] + 5 * rng.normal(size=60)
POOL = ["Z_T", "S_3d", "IP_T", "Z_R", "S_4f", "C_T", "C_R", "d_TT", "N_TR"]


@pytest.fixture(scope="module")
def scored_in_full():
    core = load_dataset("rare_earth").query("core")
    table, y = core[POOL], core["tc"]
    folds = make_folds(paper_cv(n_repeats=5), table, y)
    subsets = [s for size in range(1, 10) for s in combinations(POOL, size)]
    truth = {s: score_subset(scale_columns(table[list(s)]), y, cv=folds).r2 for s in subsets}
    return GuidedSearch(table, y, cv=folds, beam=2), truth


@pytest.mark.parametrize(
    ("barred", "required", "max_size"),
    [([], [], 9), (["C_R"], [], 9), (["Z_T"], [], 4), ([], ["S_3d", "d_TT"], 9)],
)
def test_every_size_matches_brute_force_under_constraints(
    scored_in_full, barred, required, max_size
):
    search, truth = scored_in_full
    allowed = {
        subset: r2
        for subset, r2 in truth.items()
        if set(required) <= set(subset) and not set(barred) & set(subset)
        if len(subset) <= max_size
    }
    constraints = {"among": set(POOL) - set(barred), "require": required, "max_size": max_size}
    found = search.by_size(**constraints)
    assert found["r2"].tolist() == pytest.approx([allowed[s] for s in found["subset"]], abs=1e-9)
    expected = pd.Series(allowed.values(), map(len, allowed)).groupby(level=0).max()
    assert found.groupby("size")["r2"].max().to_dict() == pytest.approx(
        expected.to_dict(), abs=2e-3
    )
    assert search.best(**constraints)["subset"] == found.loc[0, "subset"]


def test_planted_columns_are_recovered_whatever_their_units():
    found = search_subsets(X * 10.0 ** np.arange(-25, 25, 5), Y, max_size=4, cv=5)
    assert found.loc[0, "subset"] == ("b", "e", "h")
    assert found["r2"].is_monotonic_decreasing
    assert set(found["size"]) == {1, 2, 3, 4}


def test_a_table_may_be_wider_than_a_machine_word():
    wide = pd.DataFrame(rng.random((30, 70)))
    found = search_subsets(wide, np.sin(3 * wide[69]) + wide[2], max_size=2, cv=5, beam=2)
    assert found.loc[0, "subset"] == (2, 69)


def test_threads_do_not_change_the_result(monkeypatch):
    monkeypatch.setattr(waiting, "FEW_SECONDS", 0)
    one, two = (search_subsets(X, Y, max_size=5, cv=5, n_jobs=n) for n in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)


def test_groups_reach_the_splitter():
    protocol = {"cv": GroupKFold(3), "groups": np.arange(60) % 6}
    best = search_subsets(X, Y, max_size=2, centre=False, **protocol).iloc[0]
    assert best["r2"] == score_subset(scale_columns(X[list(best["subset"])]), Y, **protocol).r2


def test_copied_rows_do_not_predict_each_other():
    noise = pd.concat([X] * 2)
    assert search_subsets(noise[list("abcd")], noise["j"], beam=1).loc[0, "r2"] < 0.2


def test_scores_are_shared_between_searches():
    fresh, used = (GuidedSearch(X, Y, cv=5, beam=1) for _ in range(2))
    used.by_size(max_size=4)
    before = used.counts()
    used.by_size(max_size=4)
    assert used.counts() == before
    for search in (fresh, used):
        search.by_size(among=list("abcdefghi"), max_size=4)
    assert used.counts()["finalists"] - before["finalists"] < fresh.counts()["finalists"] / 2


def test_twin_columns_are_announced_and_listed_once():
    with pytest.warns(UserWarning, match="identical after scaling: 'b' = 'mirror'"):
        found = search_subsets(X[["b", "e"]].assign(mirror=3 - 2 * X["b"]), Y, cv=5)
    assert set(found["subset"]) == {
        ("b",), ("e",), ("b", "e"), ("b", "mirror"), ("b", "e", "mirror")
    }  # fmt: skip


def test_numbers_stored_as_text_and_flags_are_read():
    table = X[["b", "e"]].assign(flag=X["h"] > 0.5)
    as_text = table.astype({"b": str})
    expected = search_subsets(table.astype(float), Y, cv=5)
    pd.testing.assert_frame_equal(search_subsets(as_text, Y.tolist(), cv=5), expected)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"X": X.assign(k=3.0)}, "'k' is constant"),
        ({"X": X.assign(k="Fe")}, "'k' is not numeric: row 0 holds 'Fe'"),
        ({"X": X.assign(k=pd.date_range("2020", periods=60))}, "'k' is not numeric"),
        ({"X": X.assign(k=X["a"].mask(X.index == 7, np.inf))}, "row 7 holds 'inf'"),
        ({"X": X.assign(k=X["a"].mask(X.index > 56))}, "'k' is empty in 3 of 60 rows"),
        ({"X": X.assign(k=pd.array([None, *range(59)], "Int64"))}, "'k' is empty in 1 of 60"),
        ({"X": X.assign(k=1, m=" ")}, "(?s)'k' is constant.*'m' is empty"),
        ({"X": X.rename(columns={"a": "b"})}, r"Duplicate column names: \['b'\]"),
        ({"X": X.assign(celsius=Y - 273.15)}, "'celsius' is the target itself"),
        ({"X": X[:5], "y": Y[:5]}, "Too few rows: 5"),
        ({"X": np.zeros((2001, 2)), "y": np.zeros(2001)}, "Too many rows"),
        ({"X": X[[]]}, "0 columns"),
        ({"X": X["a"]}, "must be a table"),
        ({"y": Y[:-1]}, "60 rows but y has 59"),
        ({"y": Y.mask(Y.index == 2)}, "target is empty"),
        ({"y": Y.sort_values()}, "another order"),
        ({"method": "greedy"}, "'guided' or 'exhaustive'"),
        ({"max_size": 0}, "max_size"),
        ({"beam": 1.5}, "beam"),
        ({"X": rng.random((60, 200))}, "in memory.*Lower max_size"),
    ],
)
def test_bad_tables_are_refused_with_their_cause(change, message):
    with pytest.raises(ValueError, match=message):
        search_subsets(**{"X": X, "y": Y, "cv": 5} | change)


@pytest.mark.filterwarnings("error")
def test_a_long_search_says_so_before_it_starts(monkeypatch):
    monkeypatch.setattr(waiting, "timed_loo_seconds", waiting.loo_seconds)  # on any machine
    with pytest.raises(UserWarning, match=r"roughly \d+ days"):
        search_subsets(rng.random((2000, 80)), rng.random(2000), cv=5, n_jobs=1)


@pytest.mark.parametrize(
    ("constraints", "message"),
    [
        ({"among": ["z"]}, "No column is named 'z'"),
        ({"among": []}, "No column is left"),
        ({"require": ["a", "b"], "max_size": 1}, "less than the number of required"),
    ],
)
def test_impossible_constraints_are_named(constraints, message):
    with pytest.raises(ValueError, match=message):
        GuidedSearch(X, Y, cv=5).best(**constraints)


@given(st.integers(1, 127), st.integers(0, 127))
def test_neighbours_are_exactly_one_add_drop_or_swap_away(mask, movable):
    expected = [
        other
        for other in range(1, 128)
        if other != mask and not (other ^ mask) & ~movable
        if (other & ~mask).bit_count() <= 1 and (mask & ~other).bit_count() <= 1
    ]
    assert sorted(neighbours(mask, movable)) == expected
    assert membership([mask], 7) @ 2 ** np.arange(7) == mask
