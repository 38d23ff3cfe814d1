"""Fitted predictors, kept on disk so that only the first prediction waits for a fit."""

from __future__ import annotations

import hashlib
import sys
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import pandas as pd

from curie_lib import __version__
from curie_lib.inputs.datasets import load_cleaned
from curie_lib.inputs.download import FILES, optional_files, resolve_data
from curie_lib.inputs.known_compounds import KNOWN_FILE, known_compounds
from curie_lib.inputs.own_tables import COMPILED
from curie_lib.inputs.reference import weigh
from curie_lib.inputs.reports import MORE_MEASUREMENTS, all_reports
from curie_lib.prediction.model import storage
from curie_lib.prediction.model.background import gather_background
from curie_lib.prediction.model.bundle import OWN_TABLE, Background
from curie_lib.prediction.model.intervals import SCATTER
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.model.storage import Stored
from curie_lib.prediction.reference import as_training_table, reference_collection, with_series_ends
from curie_lib.support.paths import cache_dir, checksum, data_dir, user_path

if TYPE_CHECKING:
    from curie_lib.prediction.model.regressor import CurieRegressor

N_KEPT = 8  # models, of up to 40 MB each; those unused for longest go first

#: The code that a fit runs. The readers of users' files are not part of it.
_MODEL_CODE = [
    "_compiled/__init__.py",
    "_compiled/distances.py",
    "_compiled/growing.py",
    "_compiled/neighbourhoods.py",
    "_compiled/trees.py",
    "inputs/compositions.py",
    "inputs/datasets.py",
    "inputs/elements.py",
    "inputs/families.py",
    "inputs/forms.py",
    "inputs/formulas/*.py",
    "inputs/known_compounds.py",
    "inputs/own_tables.py",
    "inputs/reference.py",
    "inputs/reports.py",
    "inputs/spelling.py",
    "prediction/cache.py",
    "prediction/reference.py",
    "prediction/model/*.py",
    "support/numerics.py",
]

Model = TypeVar("Model", bound=Predictor)


def _model_sources() -> list[Path]:
    """Every file of ours that can change a fitted model."""
    package = Path(__file__).parents[1]
    code = [path for pattern in _MODEL_CODE for path in package.glob(pattern)]
    return sorted([*code, *data_dir().glob("*.csv")])


def fingerprint(data: object) -> str:
    """32 hexadecimal digits that change with `data`, our tables and the code that a fit runs."""
    digest = hashlib.sha256(repr((__version__, data)).encode())
    for source in _model_sources():
        digest.update(source.read_bytes())
    return digest.hexdigest()[:32]


def _load(path: Path) -> Stored | None:
    try:
        stored = storage.load(path)
    except OSError:
        return None
    except ValueError:
        print("The cached model is damaged, so it is fitted again.", file=sys.stderr)
        with suppress(OSError):
            path.unlink()
        return None
    with suppress(OSError):  # a read-only cache still serves
        path.touch()
    return stored if isinstance(stored, Stored) else None


def _store(stored: Stored, path: Path) -> None:
    try:
        storage.write(stored, path, compress=False)
    except OSError as error:
        print(
            f"The model could not be cached ({error}), so the next run will fit it again. "
            "Set CURIE_CACHE to a folder that you can write to.",
            file=sys.stderr,
        )
    with suppress(OSError):  # another run may be tidying up too
        # The folder may be one of the user's, so only files named by a fingerprint are ours.
        ours = "[0-9a-f]" * 32
        models = sorted(path.parent.glob(ours + storage.SUFFIX), key=lambda f: f.stat().st_mtime)
        for old in models[:-N_KEPT]:
            old.unlink()
            old.with_suffix(".lock").unlink(missing_ok=True)


def _cached(key: object, make: Callable[[], Stored], kind: type[Model], progress: bool) -> Model:
    """The model that `key` stands for, as a `kind`. If it is not cached, one process `make`s it."""
    path = cache_dir() / "models" / f"{fingerprint(key)}{storage.SUFFIX}"
    if not (stored := _load(path)):
        from filelock import FileLock

        with ExitStack() as stack:
            with suppress(OSError):  # in a cache that cannot be written, every run fits its own
                stack.enter_context(FileLock(path.with_suffix(".lock")))
            if not (stored := _load(path)):
                _store(stored := make(), path)
    model = kind.of(stored)
    model.progress = progress
    return model


def _regressor() -> type[CurieRegressor]:
    """Imported late, since scikit-learn takes longer to import than a prediction does."""
    from curie_lib.prediction.model.regressor import CurieRegressor

    return CurieRegressor


def _fit(table: pd.DataFrame, background: Background, name: str, progress: bool) -> Stored:
    from curie_lib.prediction.model.fitting import Settings, fit_complete, seed_from

    how = Settings(seed_from(0), progress=progress, scatter=SCATTER)
    return Stored(fit_complete(as_training_table(table), background, name, how), conditional=False)


def fit_cached(
    table: pd.DataFrame,
    *,
    progress: bool = True,
    nonferromagnets: Iterable[str] = (),
    unlabelled: Iterable[str] = (),
) -> CurieRegressor:
    """A `CurieRegressor` fitted to `table`, from the cache if it was fitted before.

    Like the default model, it is not ``conditional``, and allows for the scatter between reports.

    Parameters
    ----------
    table : pandas.DataFrame
        ``formula`` and ``tc`` (K), and optionally ``tc_min``, ``tc_max``, ``source`` and
        ``weight``.
    progress : bool
        Show the progress of a fit, and of long predictions, on standard error.
    nonferromagnets, unlabelled : iterable of str
        As in `CurieRegressor.fit`.
    """
    if not {"formula", "tc"} <= set(table):
        raise ValueError(f"The table needs the columns formula and tc; it has {list(table)}.")
    name = f"{OWN_TABLE} of {len(table)} rows"
    return _fitted_to(table, name, progress, list(nonferromagnets), list(unlabelled))


def _fitted_to(
    table: pd.DataFrame, name: str, progress: bool, others: list[str], unlabelled: list[str]
) -> CurieRegressor:
    def make() -> Stored:
        background = gather_background(unlabelled=unlabelled, your_others=others)
        return _fit(table, background, name, progress)

    columns = table.filter(["formula", "tc", "tc_min", "tc_max", "source", "weight"])
    key = name, columns.to_dict("list"), others, unlabelled
    return _cached(key, make, _regressor(), progress)


def default_predictor(
    data: str = "auto", *, progress: bool = True, kind: type[Predictor] = Predictor
) -> Predictor:
    """`default_model` without the means to fit, for a command that should start soon."""
    if resolve_data(data) == "starter":
        data = "starter"
    # Keyed on the files at hand, because reading them would take longer than a prediction.
    optional = [*MORE_MEASUREMENTS, KNOWN_FILE]
    at_hand = optional_files(optional, data=data)
    if data == "starter":
        name = "default (starter data)"
    elif missing := [file for file in optional if file not in at_hand]:
        name = f"default (published data without {' and '.join(missing)})"
    else:
        name = "default (published data)"

    def make() -> Stored:
        if progress:
            print("Collecting the measurements for a first fit, which is kept.", file=sys.stderr)
        weighed = weigh(all_reports(data=data))
        background = gather_background(weighed, unlabelled=known_compounds(data=data)["formula"])
        return _fit(with_series_ends(reference_collection(weighed)), background, name, progress)

    return _cached((name, FILES), make, kind, progress)


def default_model(data: str = "auto", *, progress: bool = True) -> CurieRegressor:
    """The predictor fitted to the reference collection, from the cache after its first use.

    Parameters
    ----------
    data : {"auto", "published", "starter"}
        As in `curie_lib.load_dataset`. ``"starter"`` uses our own tables and no network.
    progress : bool
        Show the progress of the first fit, and of long predictions, on standard error.

    Returns
    -------
    CurieRegressor
        Fitted, and not ``conditional``: it predicts 0 K for what is no ferro- or ferrimagnet.

    Examples
    --------
    >>> default_model("starter", progress=False).name_
    'default (starter data)'
    """
    return default_predictor(data, progress=progress, kind=_regressor())  # type: ignore[return-value]


def paper_model(data: str = "auto", *, progress: bool = True) -> CurieRegressor:
    """The predictor fitted to the combined set of Belot et al. alone, errors included."""
    data = resolve_data(data)
    source = "DS1 or DS2" if data == "published" else COMPILED
    table = load_cleaned("combined", data=data).assign(source=source)
    return _fitted_to(table, f"paper ({data} data)", progress, [], [])


def open_model(path: str | Path, kind: type[Model]) -> Model:
    """Read a saved model as a `kind`. One that must be fitted again is cached."""
    stored = storage.load(path)
    if isinstance(stored, Stored):
        return kind.of(stored)
    return _cached(("saved", checksum(user_path(path))), stored.refit, kind, progress=False)


def load_model(path: str | Path) -> CurieRegressor:
    """Read a ``.curie`` file that ``model.save`` or ``--save`` wrote.

    Parameters
    ----------
    path : str or Path
        A file of an earlier format is fitted again from its own table, with a notice.

    Returns
    -------
    CurieRegressor
        Fitted, with all the samples that it was saved with.

    Raises
    ------
    ValueError
        If the file is damaged, or is no model.

    Examples
    --------
    >>> from tempfile import TemporaryDirectory
    >>> model = default_model("starter", progress=False)
    >>> with TemporaryDirectory() as folder:
    ...     model.with_measurements(["Ni81Cu19"], [400]).save(f"{folder}/lab.curie")
    ...     mine = load_model(f"{folder}/lab.curie")
    >>> mine.name_
    'default (starter data) + 1 sample of yours'
    """
    return open_model(path, _regressor())
