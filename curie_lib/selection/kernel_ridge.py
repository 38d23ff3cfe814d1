"""Exact cross-validation of Gaussian kernel ridge regression, without refitting.

The model is scikit-learn's ``KernelRidge(kernel="rbf")``: eq. 1 of Dam et al. with
γ = 1/(2σ²), no intercept, and coefficients c = A y where A = (K + λI)⁻¹. If the rows T are
left out and the model is refitted on all the others, its residuals on T are exactly

    r = (A[T, T])⁻¹ c[T],

so one inverse serves every fold of every repeat.
"""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.linalg import cho_solve
from scipy.spatial.distance import cdist
from threadpoolctl import ThreadpoolController

from curie_lib._compiled.folds import solve_folds
from curie_lib.selection.folds import Folds, make_folds
from curie_lib.support.numerics import cholesky, inverse_root

GAMMAS: tuple[float, ...] = tuple(np.logspace(-2, 2, 5).tolist())
LAMBDAS: tuple[float, ...] = tuple(np.logspace(-4, -1, 5).tolist())
MAX_ROWS = 5000
_THREAD_POOLS = ThreadpoolController()

Model = tuple[np.ndarray, float, float]  # the columns, γ and λ


class Score(NamedTuple):
    """The best grid point of one subset.

    Attributes
    ----------
    r2, mae : float
        R² (eq. 3) and mean absolute error, pooled within each repeat, averaged over repeats.
    gamma, lam : float
        The kernel's γ = 1/(2σ²) and the penalty λ.
    r2_std : float
        Standard deviation of R² between repeats: the effect of the folds, not of the sample.
    grid : ndarray of shape (len(gammas), len(lambdas))
        R² at every grid point.
    """

    r2: float
    mae: float
    gamma: float
    lam: float
    r2_std: float
    grid: np.ndarray


def scale_columns(X: ArrayLike, *, like: ArrayLike | None = None) -> np.ndarray:
    """Map each column linearly onto [0, 1], or apply the map that does so for ``like``.

    A constant column becomes 0. Unlike ``MinMaxScaler``, this does not take a column of tiny
    numbers, such as energies in joules, for a constant one.

    Parameters
    ----------
    X : array-like of shape (n_rows, n_columns)
    like : array-like, optional
        The training rows, when `X` holds new rows. Those may then fall outside [0, 1].

    Returns
    -------
    ndarray of shape (n_rows, n_columns)

    Examples
    --------
    >>> scale_columns([[25, 1.0], [26, 3.0], [29, 2.0]]).tolist()
    [[0.0, 0.0], [0.25, 1.0], [1.0, 0.5]]
    """
    reference = np.asarray(X if like is None else like, dtype=float)
    span = np.ptp(reference, axis=0)
    return (np.asarray(X, dtype=float) - reference.min(axis=0)) / np.where(span, span, 1)


def score_subset(
    X: ArrayLike,
    y: ArrayLike,
    *,
    gammas: Sequence[float] = GAMMAS,
    lambdas: Sequence[float] = LAMBDAS,
    cv: Any = None,
    groups: ArrayLike | None = None,
    pooled: bool = True,
    penalty: str = "kernel",
) -> Score:
    """Cross-validate kernel ridge regression on a grid and return the point of highest R².

    Parameters
    ----------
    X : array-like of shape (n_rows, n_descriptors)
        Used as given. The default grid suits columns from `scale_columns`.
    y : array-like of shape (n_rows,)
        The target; at most 5,000 rows.
    gammas, lambdas : sequence of float
        Positive values of ``KernelRidge``'s ``gamma`` and ``alpha``.
    cv : splitter, int, iterable of (train, test) or Folds, optional
        Any scikit-learn splitter. By default 100 × 10 folds with seed 0.
        `curie_lib.selection.folds.make_folds` says what counts as a repeat.
    groups : array-like of shape (n_rows,), optional
        Rows of one label stay in one fold, under the default ``cv`` or a group splitter.
    pooled : bool
        False computes R² and the error fold by fold, each about its own mean, as eq. 3 reads.
    penalty : {"kernel", "coefficients"}
        λcᵀKc as in scikit-learn, or λ‖c‖² as eq. 2 prints it. The latter refits every fold.

    Returns
    -------
    Score
        ``r2``, ``r2_std``, ``mae``, ``gamma`` and ``lam`` of the best point, and the ``grid``.

    Examples
    --------
    >>> x = np.linspace(0, 1, 40)
    >>> score = score_subset(x[:, None], np.sin(6 * x))
    >>> round(score.r2, 3), score.gamma
    (1.0, 10.0)
    """
    X, y = check_arrays(X, y)
    gammas, lambdas = check_grid(gammas, lambdas).values()
    folds = make_folds(cv, X, y, groups, pooled=pooled)
    points = [(gamma, lam) for gamma in gammas for lam in lambdas]
    with one_blas_thread():
        residuals = _residuals(y, [(X, *point) for point in points], folds, penalty)
    r2 = _repeat_r2(residuals, y, folds)
    grid = r2.mean(axis=1)
    best = int(grid.argmax())
    return Score(
        float(grid[best]),
        _mae(residuals[best], folds),
        *points[best],
        float(r2[best].std()),
        grid.reshape(len(gammas), len(lambdas)),
    )


def cv_predictions(
    X: ArrayLike, y: ArrayLike, *, gamma: float, lam: float, cv: Any = None, penalty: str = "kernel"
) -> np.ndarray:
    """Predict each row from the other folds, once for each repeat of the cross-validation.

    Parameters
    ----------
    X, y, cv, penalty
        As in `score_subset`.
    gamma, lam : float
        The kernel's γ and the penalty λ.

    Returns
    -------
    ndarray of shape (n_repeats, n_rows)
        NaN for a row that a repeat does not test.

    Examples
    --------
    >>> x = np.linspace(0, 1, 40)
    >>> predicted = cv_predictions(x[:, None], x**2, gamma=1, lam=1e-4)
    >>> predicted.shape, bool(np.abs(predicted - x**2).max() < 0.02)
    ((100, 40), True)
    """
    X, y = check_arrays(X, y)
    check_grid([gamma], [lam])
    folds = make_folds(cv, X, y)
    predictions = np.full((len(folds.repeats) - 1, len(y)), np.nan)
    with one_blas_thread():
        residuals = _residuals(y, [(X, gamma, lam)], folds, penalty)[0]
    predictions[folds.repeat_of, folds.rows] = y[folds.rows] - residuals
    return predictions


def cv_r2_models(models: Sequence[Model], y: np.ndarray, folds: Folds) -> np.ndarray:
    """Return the R² of each model, as `score_subset` would, for inputs already checked."""
    return _repeat_r2(_residuals(y, models, folds), y, folds).mean(axis=1)


def score_models(
    models: Sequence[Model], y: np.ndarray, folds: Folds
) -> list[tuple[float, float, float]]:
    """Return ``r2``, ``r2_std`` and ``mae`` of each model, for inputs already checked."""
    residuals = _residuals(y, models, folds)
    pairs = zip(_repeat_r2(residuals, y, folds), residuals, strict=True)
    return [(r2.mean(), r2.std(), _mae(row, folds)) for r2, row in pairs]


def loo_r2(X: ArrayLike, y: ArrayLike, gamma: float, lam: float) -> float:
    """Return the leave-one-out R² at one grid point, in float64: the residual is c / diag(A)."""
    X, y = check_arrays(X, y)
    check_grid([gamma], [lam])
    root = inverse_root(_penalised(_kernel(cdist(X, X, "sqeuclidean"), gamma), lam))
    residuals = root.T @ (root @ y) / (root**2).sum(axis=0)
    return float(1 - (residuals**2).mean() / y.var())


def one_blas_thread() -> AbstractContextManager:
    """Limit BLAS to one thread in a ``with`` block: more only slow down small matrices."""
    return _THREAD_POOLS.limit(limits=1, user_api="blas")


def check_grid(gammas: ArrayLike, lambdas: ArrayLike) -> dict[str, Any]:
    """Return both axes of a grid by name, or raise ValueError unless they are positive."""
    axes = {}
    for name, values in (("gammas", gammas), ("lambdas", lambdas)):
        axis = np.atleast_1d(np.asarray(values, dtype=float))
        if axis.ndim != 1 or not axis.size or not (np.isfinite(axis) & (axis > 0)).all():
            raise ValueError(f"{name} must be one or more positive numbers, not {values!r}.")
        axes[name] = axis.tolist()
    return axes


def check_arrays(X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """Return ``X`` and ``y`` as float arrays, or raise ValueError if they cannot be scored."""
    try:
        X, y = np.asarray(X, dtype=float), np.asarray(y, dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"X and y must hold only numbers: {error}") from error
    if X.ndim != 2 or not X.shape[1] or y.shape != X.shape[:1]:
        raise ValueError(
            "X must have shape (rows, descriptors) and y shape (rows,), "
            f"not {X.shape} and {y.shape}."
        )
    if not 2 <= len(y) <= MAX_ROWS:
        raise ValueError(f"Kernel ridge scoring takes 2 to {MAX_ROWS:,} rows, not {len(y):,}.")
    bad = np.flatnonzero(~(np.isfinite(X).all(axis=1) & np.isfinite(y)))
    if bad.size:
        raise ValueError(
            f"X or y is missing or infinite in {bad.size} row(s), first at position {bad[0]}. "
            "Fill in or remove those rows."
        )
    if y.min() == y.max():
        raise ValueError(f"y is {y[0]:g} in every row, so there is nothing to predict.")
    return X, y


def _kernel(distances: np.ndarray, gamma: float) -> np.ndarray:
    """Return exp(-γ d²), but at least e⁻⁵⁰: as good as zero, and no slow subnormal follows."""
    return np.exp(np.maximum(-gamma * distances, -50))


def _penalised(kernel: np.ndarray, lam: float) -> np.ndarray:
    """Return K + λI."""
    matrix = kernel.copy()
    matrix.flat[:: len(matrix) + 1] += lam
    return matrix.T  # the same matrix, in the order that LAPACK can overwrite


def _mae(residuals: np.ndarray, folds: Folds) -> float:
    """Return one model's mean absolute error."""
    parts = folds.test_sets
    return float((np.add.reduceat(np.abs(residuals), parts[:-1]) / np.diff(parts)).mean())


def _repeat_r2(residuals: np.ndarray, y: np.ndarray, folds: Folds) -> np.ndarray:
    """Return R² (eq. 3) of shape (n_models, n_repeats)."""
    parts = folds.test_sets
    starts, counts = parts[:-1], np.diff(parts)
    truth = y[folds.rows]
    if (np.maximum.reduceat(truth, starts) == np.minimum.reduceat(truth, starts)).any():
        raise ValueError(
            "R² is undefined, because all test rows of one repeat or fold have the same y. "
            "Use larger test sets, or a splitter that tests every row, such as KFold."
        )
    means = np.repeat(np.add.reduceat(truth, starts) / counts, counts)
    total = np.add.reduceat((truth - means) ** 2, starts)
    r2 = 1 - np.array([np.add.reduceat(row * row, starts) for row in residuals]) / total
    firsts = np.searchsorted(parts, folds.repeats)  # of each repeat, among the parts
    return np.add.reduceat(r2, firsts[:-1], axis=1) / np.diff(firsts)


def _kernels(models: Sequence[Model]) -> Iterator[tuple[np.ndarray, float]]:
    """Yield each model's K and λ. Successive models share whatever they have in common."""
    for k, (X, gamma, lam) in enumerate(models):
        new_columns = k == 0 or X is not models[k - 1][0]
        if new_columns:
            distances = cdist(X, X, "sqeuclidean")
        if new_columns or gamma != models[k - 1][1]:
            kernel = _kernel(distances, gamma)
        yield kernel, lam


def _residuals(
    y: np.ndarray, models: Sequence[Model], folds: Folds, penalty: str = "kernel"
) -> np.ndarray:
    """Return y minus the held-out prediction, of shape (len(models), len(folds.rows))."""
    if penalty not in ("kernel", "coefficients"):
        raise ValueError(f"penalty must be 'kernel' or 'coefficients', not {penalty!r}.")
    residuals = np.empty((len(models), len(folds.rows)))
    # The shortcut needs a split that trains on all the other rows, and pays if those are most.
    shortcut = folds.complete & (3 * np.diff(folds.bounds) <= len(y)) & (penalty == "kernel")
    if shortcut.any():
        roots = (inverse_root(_penalised(kernel, lam)) for kernel, lam in _kernels(models))
        solutions = ((root.T @ root, root.T @ (root @ y)) for root in roots)  # A and c
        solve_folds(solutions, folds.rows, folds.bounds, np.flatnonzero(shortcut), out=residuals)
    if not shortcut.all():
        for row, (kernel, lam) in zip(residuals, _kernels(models), strict=True):
            for split in np.flatnonzero(~shortcut):
                where = slice(*folds.bounds[split : split + 2])
                train, test = folds.trains[split], folds.rows[where]
                fit = _coefficients(kernel[train][:, train], y[train], lam, penalty)
                row[where] = y[test] - kernel[test][:, train] @ fit
    return residuals


def _coefficients(kernel: np.ndarray, y: np.ndarray, lam: float, penalty: str) -> np.ndarray:
    """Return the c that minimises ‖y - Kc‖² plus the penalty."""
    if penalty == "coefficients":
        kernel, y = kernel.T @ kernel, kernel.T @ y
    return cho_solve((cholesky(_penalised(kernel, lam)), True), y)
