"""A fitted model on disk: a NumPy archive of plain arrays and a JSON header, with no pickle.

A file records the names of its features and their values for the training compounds. On loading,
some are computed again. If they differ, the fitted numbers would mean something else to this
version, so the model is fitted again from the tables in the file. So is a model of format 1.
"""

import json
import sys
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from curie_lib import __version__
from curie_lib.inputs.reports import YOURS
from curie_lib.prediction.model.archive import Arrays, packed, unpacked
from curie_lib.prediction.model.arguments import training_table
from curie_lib.prediction.model.background import gather_background
from curie_lib.prediction.model.bundle import OWN_TABLE, Background, Bundle
from curie_lib.prediction.model.features import Encoder
from curie_lib.prediction.model.intervals import SCATTER
from curie_lib.prediction.model.order import UNLABELLED
from curie_lib.prediction.model.samples import COLUMNS, fit_samples, missing_samples
from curie_lib.prediction.model.temperatures import Temperatures
from curie_lib.support.paths import atomic_path, check_writable, user_path

FORMAT, FIRST_FORMAT = "curie model 2", "curie model 1"
SUFFIX = ".curie"
MAX_UNPACKED_BYTES = 400_000_000
N_PROBES = 200  # the training compounds whose features are computed again

Result = TypeVar("Result")


class Stored(NamedTuple):
    """What a file holds: a complete bundle, and how ``predict`` answers with it."""

    bundle: Bundle
    conditional: bool


class Outdated(NamedTuple):
    """The tables of a file whose fitted numbers this version cannot use."""

    name: str
    seed: int
    table: pd.DataFrame
    background: Background
    samples: pd.DataFrame
    scatter: float
    conditional: bool

    def refit(self) -> Stored:
        """Fit today's model to the same tables and samples."""
        from curie_lib.prediction.model.fitting import Settings, fit_complete

        print(
            "This model was saved by another version, so it is fitted again from the tables and "
            "samples that it holds. Its answers may differ. Save it again to keep the new fit.",
            file=sys.stderr,
        )
        how = Settings(self.seed, progress=True, scatter=self.scatter)
        bundle = fit_complete(self.table, self.background, self.name, how)
        return Stored(bundle._replace(samples=fit_samples(bundle, self.samples)), self.conditional)


def check_model_path(path: str | Path) -> None:
    """Refuse, before any work is done, a name that is not a model's."""
    if Path(path).suffix.lower() != SUFFIX:
        raise ValueError(f"A model's file name ends in {SUFFIX}, unlike {Path(path).name!r}.")


def write(stored: Stored, path: Path, *, compress: bool = True) -> None:
    """Write a model over whatever is at `path`. The cache skips the compression, to load sooner."""
    arrays: Arrays = {}
    header = {
        "format": FORMAT,
        "version": __version__,
        "features": _feature_names(stored.bundle.encoder),
        "model": packed(stored, "model", arrays),
    }
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        (np.savez_compressed if compress else np.savez)(file, allow_pickle=False, **arrays)


def save(stored: Stored, path: str | Path, *, replace: bool) -> None:
    """Write a user's model. Unless told to `replace` the file, lose nothing that it holds."""
    from filelock import FileLock

    check_model_path(path)
    check_writable(path)
    real = user_path(path).resolve()
    # The lock lies beside the file, since the runs that share a model may be on several machines.
    lock = real.with_name(f".{real.name}.lock")
    with FileLock(lock):
        try:
            if not replace and real.exists() and real.stat().st_size:
                _check_nothing_is_lost(stored.bundle, path)
            write(stored, user_path(path))
        finally:
            with suppress(OSError):  # a run that waits for the lock sees that it has gone
                lock.unlink()


def _check_nothing_is_lost(new: Bundle, path: str | Path) -> None:
    overwrite = "To overwrite it, give --replace (in Python, replace=True)."
    try:
        old = _read(path, _tables)
    except ValueError:
        raise ValueError(f"{path} exists, and is no model that we can read. {overwrite}") from None
    ours, named = new.samples.raw, old.samples[old.samples["name"] != ""]
    if lost := max(missing_samples(old.samples, ours), missing_samples(named, ours, by_name=True)):
        raise ValueError(
            f"{path} holds {lost:,} sample(s) that this model lacks, so it was kept. To add "
            f"to them, start from that file with --model (in Python, load_model). {overwrite}"
        )
    if OWN_TABLE in old.name and OWN_TABLE not in new.name:
        raise ValueError(
            f"{path} was fitted to a table of your own, unlike this model. {overwrite}"
        )


def load(path: str | Path) -> Stored | Outdated:
    """The model in a file, or the tables from which it has to be fitted again."""
    return _read(path, _model)


def _read(path: str | Path, interpret: Callable[[dict[str, Any], Arrays], Result]) -> Result:
    with user_path(path).open("rb") as file:
        try:
            if sum(m.file_size for m in zipfile.ZipFile(file).infolist()) > MAX_UNPACKED_BYTES:
                raise ValueError("it is too large")
            file.seek(0)
            arrays = dict(np.load(file, allow_pickle=False))
            header = json.loads(arrays["header"].tobytes())
            if header["format"] in (FORMAT, FIRST_FORMAT):
                return interpret(header, arrays)
        except Exception as error:  # zipfile and NumPy answer damage with a dozen kinds of error
            raise ValueError(
                f"{path} is damaged or is not a saved model ({error!s:.100}). Copy it again, or "
                "make it anew with --train and --save."
            ) from None
    raise ValueError(
        f"{path} has the format {header['format']!r}, and this version reads {FORMAT!r}. Update "
        "curie_lib."
    )


def _model(header: dict[str, Any], arrays: Arrays) -> Stored | Outdated:
    if header["format"] == FORMAT:
        stored = unpacked(Stored, header["model"], "model", arrays)
        if _has_our_features(stored.bundle, header["features"]):
            _check_shapes(stored.bundle)
            return stored
    return _tables(header, arrays)


def _feature_names(encoder: Encoder) -> list[str]:
    return [f"{group}: {name}" for group, name in encoder.columns]


def _has_our_features(bundle: Bundle, names: list[str]) -> bool:
    """Whether this version describes the training compounds as the file does."""
    if names != _feature_names(bundle.encoder):
        return False
    # The extremes of each feature, so that a rare one is tested too, and an even spread of rows.
    X = bundle.curie.blend.X
    rows = np.linspace(0, len(X) - 1, N_PROBES).astype(int)
    rows = np.unique(np.concatenate([rows, X.argmin(axis=0), X.argmax(axis=0)]))
    return np.allclose(bundle.encoder(bundle.curie.shares[rows]), X[rows], atol=1e-4)


def _check_shapes(bundle: Bundle) -> None:
    """Refuse arrays that do not fit together, since the compiled code checks no bounds."""
    assert bundle.order is not None
    order, samples = bundle.order, bundle.samples
    order.classifier.trees.check(order.encoder.width)
    parts: list[tuple[Temperatures, Any, int]] = [
        (bundle.curie, samples.curie, bundle.encoder.width),
        (order.neel, samples.neel, order.encoder.width + 1),
    ]
    for model, pull, width in parts:
        blend = model.blend
        blend.trees.check(width)
        widths = {blend.X.shape[1], len(blend.kernel.u), len(blend.kernel.v), width}
        if pull is not None:
            widths.add(pull.X.shape[1])
        if len(widths) > 1 or len({len(blend.X), len(blend.alpha), len(model.table)}) > 1:
            raise ValueError("its arrays do not fit together")
    if order.classifier.slopes.shape != (3, UNLABELLED + 1):
        raise ValueError("its arrays do not fit together")


def _tables(header: dict[str, Any], arrays: Arrays) -> Outdated:
    if header["format"] == FIRST_FORMAT:
        return _tables_of_format_1(header, arrays)
    bundle, conditional = unpacked(Stored, header["model"], "model", arrays)
    tables = bundle.curie.table, bundle.background, bundle.samples.raw
    return Outdated(
        bundle.name, bundle.seed, *tables, bundle.curie.calibration.scatter, conditional
    )


def _tables_of_format_1(header: dict[str, Any], arrays: Arrays) -> Outdated:
    """Format 1 kept one row for each composition of the user's, in its training table.

    A few such rows pulled on the model, and their range is that of the user's own values. Many were
    fitted with the rest, and their range may take in published reports; they stay in the table.
    """
    table = pd.DataFrame(header["training"]).fillna({"source": ""})
    pulling = table.index.isin(arrays["correction.rows"])
    yours = table[(table["source"] == YOURS) & (table["tc"] > 0)]
    ranges = yours[yours.index.isin(table.index[pulling]) & (yours["tc_max"] > yours["tc_min"])]
    parts = [yours, ranges.assign(tc=ranges["tc_min"]), ranges.assign(tc=ranges["tc_max"])]
    parts.append(pd.DataFrame({"formula": header["your_nonferromagnets"], "tc": 0.0}))
    samples = pd.concat(parts, ignore_index=True).reindex(columns=list(COLUMNS)).astype(COLUMNS)

    fitted = table[~pulling] if (~pulling).sum() >= 2 else table
    columns = (fitted[name].tolist() for name in ("formula", "tc", "tc_min", "tc_max"))
    sources = set(table["source"]) - {YOURS}
    if any(source.startswith("DS") for source in sources):
        data = "published data"
    elif sources - {""} and all(s.startswith("model-compiled") for s in sources - {""}):
        data = "starter data"
    else:
        data = OWN_TABLE
    return Outdated(
        name=f"saved by {header['version']} and refitted ({data})",
        seed=header["seed"],
        table=training_table(*columns, source=fitted["source"]),
        background=gather_background(unlabelled=header["unlabelled"]),
        samples=samples.fillna({"order": "", "name": ""}),
        scatter=SCATTER,
        conditional=False,
    )
