import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics.pairwise import laplacian_kernel

from curie_lib import load_dataset, parse_formula
from curie_lib._compiled.neighbourhoods import covariances, predict_from_witnesses
from curie_lib.inputs.compositions import share_matrix
from curie_lib.inputs.elements import element_properties
from curie_lib.prediction import cache
from curie_lib.prediction.evaluation import fold_splits
from curie_lib.prediction.model import fitting, kernel, learning, trees
from curie_lib.prediction.model.blend import Blend
from curie_lib.prediction.model.diagnostics import WHOLE, ablation
from curie_lib.prediction.model.doubt import doubt_rows
from curie_lib.prediction.model.features import physics_features
from curie_lib.prediction.model.fitting import inner_folds
from curie_lib.prediction.model.kernel import Kernel
from curie_lib.prediction.model.learning import learn_kernel, loss_gradient

RNG = np.random.default_rng(0)
X = RNG.normal(size=(600, 3)).astype(np.float32)
THETA = np.array([-1.0, -2.0, -0.5, -0.7, -1.5, -1.0, 0.3, -3.0, 1.5])
ONES = np.ones(600)
TABLE = pd.DataFrame({"formula": ["Fe", "Co", "Ni"], "tc": [1043.0, 1388.0, 627.0]})


def slow_kernel(theta, X):
    u, root_v = np.exp(theta[:-3]).reshape(2, -1)
    share = 1 / (1 + np.exp(-theta[-3]))
    smooth = Matern(np.sqrt(3) / root_v, nu=1.5)(X.astype(float))
    return share * laplacian_kernel(X * u, gamma=1) + (1 - share) * smooth


def slow_residuals(theta, X, z, weight):
    noise = kernel.LEAST_NOISE + np.exp(theta[-2]) / weight ** theta[-1]
    K = slow_kernel(theta, X) + np.diag(noise)
    others = ~np.eye(len(X), dtype=bool)
    return z - [K[i, o] @ np.linalg.solve(K[o][:, o], z[o]) for i, o in enumerate(others)]


def test_the_kernel_equals_scikit_learns():
    fast = Kernel.from_vector(THETA)
    np.testing.assert_allclose([fast(X, X), fast.among(X)], [slow_kernel(THETA, X)] * 2, atol=1e-5)


def test_the_plain_and_the_compiled_way_agree_to_the_last_bit(monkeypatch):
    sparse = X * (X > -0.5)
    blend = Blend.fit(
        sparse, np.sin(X[:, 0]) + 9.0, ONES, Kernel.from_vector(THETA), seed=0, n_trees=4
    )
    compiled = blend.estimate(sparse[:9] + X[9:18] * (X[9:18] > 0))
    for module in (kernel, trees):
        monkeypatch.setattr(module, "worth_compiling", lambda n: False)
    np.testing.assert_equal(blend.estimate(sparse[:9] + X[9:18] * (X[9:18] > 0)), compiled)


def test_the_gradient_equals_finite_differences_of_explicit_refits():
    z, cost, weight = np.sin(X[:25, 0]), 1 + X[:25, 1] ** 2, np.exp(X[:25, 2] / 2)

    def loss(theta):
        return cost @ np.hypot(slow_residuals(theta, X[:25], z, weight), 0.03)

    slow = [(loss(THETA + h) - loss(THETA - h)) / 2e-5 for h in 1e-5 * np.eye(len(THETA))]
    np.testing.assert_allclose(loss_gradient(THETA, X[:25], z, cost, weight), slow, atol=2e-3)


def test_the_process_equals_scikit_learns():
    y, v = 10 + np.sin(X[:300, 0]).astype(float), np.float32([1, 0.5, 2])
    weight = np.exp(X[:300, 2] / 2)
    blend = Blend.fit(X[:300], y, weight, Kernel(v, v, 0.0, 0.05), seed=0, n_trees=4, rounds=0)
    noise = kernel.LEAST_NOISE + 0.05 / weight
    slow = GaussianProcessRegressor(Matern(np.sqrt(3 / v), nu=1.5), alpha=noise, optimizer=None)
    expected = y.mean() + slow.fit(X[:300], y - y.mean()).predict(X[300:])
    np.testing.assert_allclose(blend.estimate(X[300:]).process, expected, atol=1e-4)


def test_an_outlier_pulls_less_on_the_robust_process():
    y = 10 + np.sin(X[:200, 0]).astype(float)
    wrong = np.where(np.arange(200) == 0, 30, y)
    trusting, robust = (
        Blend.fit(X[:200], wrong, ONES[:200], Kernel.from_vector(THETA), seed=0, rounds=rounds)
        .estimate(X[:1] + 0.05)
        .root_tc[0]
        for rounds in (0, 4)
    )
    assert abs(robust - y[0]) < 0.1 * abs(trusting - y[0])


def test_with_few_rows_the_residuals_are_those_of_explicit_refits():
    similarity, z, noise = slow_kernel(THETA, X[:20]), np.sin(X[:20, 0]), np.full(20, 0.05)
    K = similarity + 1 + np.diag(noise)  # each neighbourhood has a mean of its own
    others = ~np.eye(20, dtype=bool)
    slow = z - [K[i, o] @ np.linalg.solve(K[o][:, o], z[o]) for i, o in enumerate(others)]
    found = doubt_rows(similarity, z, noise, ONES[:20], rounds=0).residuals
    np.testing.assert_allclose(found, slow, atol=1e-9)


def test_each_row_is_predicted_from_its_own_witnesses_as_a_gaussian_process_would():
    n, rng = 150, np.random.default_rng(2)  # two blocks of neighbourhoods, and a part of a third
    similarity, z, noise = slow_kernel(THETA, X[:n]), np.sin(X[:n, 0]), rng.uniform(0.01, 1, n)
    witnesses = np.array([rng.permutation(np.delete(np.arange(n), i))[:9] for i in range(n)])
    found = predict_from_witnesses(covariances(similarity, witnesses), witnesses, z, noise)
    K = similarity + 1
    for i, near in enumerate(witnesses):
        weights = np.linalg.solve(K[near][:, near] + np.diag(noise[near]), K[i, near])
        expected = weights @ z[near], K[i, i] - weights @ K[i, near]
        assert (found[0][i], found[1][i]) == pytest.approx(expected)


def test_agreeing_reports_withstand_their_neighbours_better():
    z = np.where(np.arange(200) == 0, 1.5, np.sin(X[:200, 0]) + RNG.normal(0, 0.1, 200))
    z[0] += np.sin(X[0, 0])
    similarity, noise = slow_kernel(THETA, X[:200]), np.full(200, 0.01)
    single, agreeing = (
        doubt_rows(similarity, z, noise, np.where(np.arange(200) == 0, weight, 1.0)).noise[0]
        for weight in (1, 4)
    )
    assert agreeing < single / 10


def test_learning_finds_how_much_noise_weak_evidence_has():
    weight = np.where(np.arange(600) % 2, 0.3, 1.0)
    noise = np.random.default_rng(1).normal(0, 1, 600) * np.where(weight < 1, 0.6, 0.1)
    learned = learn_kernel(X, 10 + np.sin(3 * X[:, 1]) + noise, weight, seed=0)
    weak, strong = learned.row_noise(np.array([0.3, 1.0]))
    assert weak > 5 * strong


def test_learning_finds_the_one_feature_that_matters():
    learned = learn_kernel(X, 10 + np.sin(3 * X[:, 1]), ONES, seed=0)
    assert learned.v[1] > 30 * learned.v[[0, 2]].max()


@pytest.mark.parametrize(
    ("formula", "feature", "value"),
    [
        ("La0.7Sr0.3MnO3", "3d oxidation state", 3.3),
        ("Y3Fe5O12", "3d ion filling", 5),
        ("Y3Fe4AlO12", "Fe on B", 0.8),
        ("Nd2Fe14B", "3d oxidation state", 0),
        ("Nd2Fe14B", "3d among metals", 14 / 16),
        ("GdYCo4", "de Gennes factor", 15.75 / 2),
        ("DyAl2", "4f moment", 10),
        ("EuO", "de Gennes factor", 15.75),
        ("Ni", "Slater-Pauling moment", 0.6),
        ("Ni4Cu6", "Slater-Pauling moment", 0),
        ("FeSO4", "d ions per anion", 0.25),
        ("KCuF3", "S(S + 1)", 0.75),
        ("MnF2", "S(S + 1)", 8.75),
        ("LiFePO4", "spacers per d ion", 1),
        ("FeNi", "mixing entropy", np.log(2)),
    ],
)
def test_features_have_their_textbook_values(formula, feature, value):
    features = physics_features(share_matrix([parse_formula(formula)])).droplevel(0, axis=1)
    assert features[feature][0] == pytest.approx(value, abs=1e-8)


def test_every_element_has_every_property():
    assert np.isfinite(element_properties()).all(axis=None)


def test_inner_folds_hold_out_each_row_once_and_some_systems_whole():
    compositions = [{"Fe": 0.5, s: 0.5} for s in ("Co", "Ni", "Al", "Si") for _ in range(12)]
    tests = [test for _, test in inner_folds(compositions, 0)]
    assert sorted(np.concatenate(tests)) == list(range(48))
    folds_per_system = [sum((test // 12 == k).any() for test in tests) for k in range(4)]
    assert folds_per_system.count(1) == 2


def test_the_ablation_shows_that_physics_pays(monkeypatch):
    monkeypatch.setattr(learning, "N_STEPS", 5)
    errors = ablation(
        fold_splits(load_dataset("combined", data="starter"), by_system=True)[0]
    ).mean()
    assert errors["refitted", WHOLE] < errors["refitted", "atomic fractions only"]
    assert errors["refitted", WHOLE] < errors["shuffled", "3d sublattice"]


@pytest.fixture
def fits(tmp_path, monkeypatch, starter_model):
    """Use an empty cache, and list the fits made."""
    monkeypatch.setenv("CURIE_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(learning, "N_STEPS", 2)
    made = []  # the kind of order is slow to learn, and not the point
    monkeypatch.setattr(
        fitting, "fit_order", lambda *a, **k: made.append(1) or starter_model.order_
    )
    return made


def test_a_model_is_fitted_once_per_table_and_version(fits, monkeypatch, capsys):
    first = cache.fit_cached(TABLE)
    assert "Fitting" in capsys.readouterr().err
    again = cache.fit_cached(TABLE.assign(remark="ignored"))
    assert (len(fits), capsys.readouterr().err) == (1, "")
    assert again.predict(["FeCo"]) == first.predict(["FeCo"])
    cache.fit_cached(TABLE.assign(tc=TABLE["tc"] + 1e-6))
    monkeypatch.setattr(cache, "__version__", "99")
    cache.fit_cached(TABLE)
    assert len(fits) == 3


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:999], lambda b: b[:-99] + bytes([b[-99] ^ 1]) + b[-98:]]
)
def test_a_damaged_model_is_rebuilt(fits, tmp_path, capsys, damage):
    cache.fit_cached(TABLE)
    (path,) = tmp_path.rglob("*.curie")
    path.write_bytes(damage(path.read_bytes()))
    cache.fit_cached(TABLE)
    cache.fit_cached(TABLE)
    assert len(fits) == 2
    assert "damaged" in capsys.readouterr().err


def test_an_unwritable_cache_still_gives_a_model(fits, tmp_path, capsys):
    (tmp_path / "cache").write_text("a file where the folder should be")
    assert cache.fit_cached(TABLE).elements_ == ["Co", "Fe", "Ni"]
    assert "CURIE_CACHE" in capsys.readouterr().err


def test_the_default_models_name_says_which_files_it_lacked(published, tmp_path, monkeypatch):
    for name in ("DS1-RAW.csv", "DS2-RAW.txt"):
        shutil.copy(next(published.rglob(name)), tmp_path)
    monkeypatch.setenv("CURIE_DATA", str(tmp_path))
    monkeypatch.setattr(cache, "_cached", lambda key, *rest: key[0])
    assert cache.default_predictor("auto").startswith("default (published data without Tc_dataset")
    assert cache.default_predictor("starter") == "default (starter data)"


def test_old_models_are_removed(fits, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "N_KEPT", 2)
    for shift in range(3):
        cache.fit_cached(TABLE.assign(tc=TABLE["tc"] + shift))
    assert len(list(tmp_path.rglob("*.curie"))) == 2


def test_tidying_spares_the_files_of_a_user(fits, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "N_KEPT", 1)
    theirs = [tmp_path / "models" / name for name in ("lab.curie", "lab.lock", "word2vec.model")]
    theirs[0].parent.mkdir(exist_ok=True)
    for path in theirs:
        path.write_text("mine")
    for shift in range(2):
        cache.fit_cached(TABLE.assign(tc=TABLE["tc"] + shift))
    assert [path.read_text() for path in theirs] == ["mine"] * 3
    assert len(list(tmp_path.rglob("*.curie"))) == 2
