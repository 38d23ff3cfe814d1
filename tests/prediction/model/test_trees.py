import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from curie_lib.prediction.ladder import ExtraTrees
from curie_lib.prediction.model.trees import Trees

RNG = np.random.default_rng(0)
X = RNG.normal(size=(900, 20)).astype(np.float32) * (RNG.random((900, 20)) < 0.6)
Y = np.sin(X[:, 0]) + X[:, 1] * X[:, 2] + RNG.normal(0, 0.1, 900)
SEEN, UNSEEN = np.arange(600), np.arange(600, 900)


def test_a_forest_differs_from_scikit_learns_no_more_than_two_of_theirs_do():
    forests = [ExtraTreesRegressor(100, max_features=0.3, random_state=k) for k in (0, 1)]
    theirs, again = (forest.fit(X[SEEN], Y[SEEN]).predict(X[UNSEEN]) for forest in forests)
    ours = ExtraTrees(100).fit(X[SEEN], Y[SEEN]).predict(X[UNSEEN])
    assert abs(ours - theirs).mean() < 1.2 * abs(again - theirs).mean()


def test_the_votes_for_a_class_differ_from_scikit_learns_no_more_than_two_of_theirs_do():
    classes, weights = np.digitize(Y, [-0.5, 0.5]), np.exp(X[:, 3] / 2)
    forests = [ExtraTreesClassifier(100, max_features=0.3, random_state=k) for k in (0, 1)]
    theirs, again = (
        forest.fit(X[SEEN], classes[SEEN], weights[SEEN]).predict_proba(X[UNSEEN])
        for forest in forests
    )
    grown = [Trees.grow_one(X, np.eye(3)[classes], weights, SEEN, 0.3, seed=k) for k in range(100)]
    ours = np.eye(3)[Trees.join(grown).votes(X[UNSEEN]).astype(int)].mean(axis=1)
    assert abs(ours - theirs).mean() < 1.2 * abs(again - theirs).mean()


@pytest.mark.parametrize("seed", range(20))
def test_with_yes_or_no_features_the_first_cut_is_the_best_one(seed):
    # Any cut of such a feature parts the rows alike, so nothing is left to chance.
    rng = np.random.default_rng(seed)
    flags, weights = rng.integers(2, size=(41, 7)), rng.uniform(0.1, 3, 41)
    y, classes = rng.normal(20, 1, 41), rng.integers(3, size=41)
    for stump, answers, targets in [
        (DecisionTreeRegressor(max_depth=1), y, y[:, None]),
        (DecisionTreeClassifier(max_depth=1), classes, np.eye(3)[classes]),
    ]:
        ours = Trees.grow_one(flags, targets, weights, np.arange(41), 1.0, seed=seed)
        assert ours.feature[0] == stump.fit(flags, answers, weights).tree_.feature[0]


def test_equally_good_features_are_chosen_equally_often():
    two_rows = np.array([np.zeros(4), np.ones(4)])
    grown = Trees.grow(two_rows, np.array([1.0, 2.0]), n_trees=800, seed=0)
    assert np.bincount(grown.feature[grown.roots]) == pytest.approx([200] * 4, abs=45)


def test_a_tree_on_no_rows_is_refused():
    with pytest.raises(ValueError, match="no compounds"):
        Trees.grow(X[:0], Y[:0], n_trees=1, seed=0)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.integers(1, 40), st.integers(1, 5), st.integers(0, 2**30))
def test_a_tree_gives_each_training_row_the_mean_of_the_rows_equal_to_it(n_rows, n_columns, seed):
    rng = np.random.default_rng(seed)
    values = np.array([-3, 0, 1, np.nextafter(np.float32(1), 2)], np.float32)
    rows, y = rng.choice(values, (n_rows, n_columns)), rng.integers(4, size=n_rows) + 0.5
    grown = Trees.grow(rows, y, n_trees=1, seed=seed)
    grown.check(n_columns)
    expected = [y[(rows == row).all(axis=1)].mean() for row in rows]
    np.testing.assert_allclose(grown.votes(rows)[:, 0], expected, rtol=1e-6)
