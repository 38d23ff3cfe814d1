"""Find other people's files: in a given folder, in the cache, or by download."""

import os
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from curie_lib.inputs.paths import cache_dir, checksum


class Remote(NamedTuple):
    """A file's folder in the cache, its place on GitHub, and its checksum."""

    folder: str
    place: str
    sha256: str

    @property
    def url(self) -> str:
        """The address of the file."""
        return f"https://raw.githubusercontent.com/{self.place}"


_BELOT = "msg-byu/ML-for-CurieTemp-Predictions/80841ce4074388ffb1558ad1b42bf85bd1c99c7a/Data"
_MAMMOS = "MaMMoS-project/ML-models/791e0b5730b78c9f6041af7237f83d11b67133d7"
_BARTEL = (
    "anthony-wang/CrabNet/457b4d4835737ecbe4dd33e53174bd818bd82143/data/benchmark_data/CritExam__Ed"
)
FILES = {
    "DS1-RAW.csv": Remote(
        "belot2023",
        f"{_BELOT}/DS1-RAW.csv",
        "1405cc2fe5fa24beab9c9074a8a718c748c373181a17c173cfcf4be44c04a54f",
    ),
    "DS2-RAW.txt": Remote(
        "belot2023",
        f"{_BELOT}/DS2-RAW.txt",
        "934de4b549549474932e083fe1253cf31af2ecd0a12ca2bdff7e0508155a8bed",
    ),
    "Tc_dataset.csv": Remote(
        "more_measurements",
        "StefanoSanvitoGroup/BERT-PSIE-TC/c1a00cbd1576450912a4fa87adff11d9f2111dd6/Tc_dataset.csv",
        "b6ed99da5a115cbed216de2aea31679f337420f5a661b04e3079bad2dc6906d3",
    ),
    "database_curated.csv": Remote(
        "more_measurements",
        "yuhaowang2018/Machine_learning_approach_to_Iron_based_soft_magnetic_nanocrystalline_"
        "materials_design/dfdcaf6618d2508eedcc3b38619f637e73e50493/database_curated.csv",
        "0a419847feb7f18223bed27ad4eedf37707d41bbbe1b0e3f7dd2d3878025bce1",
    ),
    "literature_values_prepared.csv": Remote(
        "more_measurements",
        f"{_MAMMOS}/experimental-simulation-relations/experimental-simulation-tc/data/"
        "literature_values_prepared.csv",
        "63dbdc24d9562f5118e0fdefb6eb471f796d7ee26ab0fbf6edf58f3982d32394",
    ),
    "icsd_mpids_unique_shuffled.txt": Remote(
        "known_compounds",
        "antoniuk1/SynthNN/93b6041e5eb06318c38e1dd2ceb5eeb14e6a9fb8/Datasets/"
        "icsd_mpids_unique_shuffled.txt",
        "00cd81c20b56e3a25e6f19713389df08e96c0e714de6c85d59f35a6d111b63fc",
    ),
    "Ed_train.csv": Remote(
        "known_compounds",
        f"{_BARTEL}/train.csv",
        "b8de276563588969f9b8a9f7fb59059e2b445da22f4bc84beed5d4b8d3b16934",
    ),
    "Ed_val.csv": Remote(
        "known_compounds",
        f"{_BARTEL}/val.csv",
        "be508d700c294fffa382887f37dbc1aded4ad2a5f5ab526bad60d987f5a6d7f0",
    ),
    "Ed_test.csv": Remote(
        "known_compounds",
        f"{_BARTEL}/test.csv",
        "ebe21e71b66eb534c9f53c4e682c3661ed402204805e7a74bf17d03639a978ab",
    ),
    "Experimental_Ms_all.csv": Remote(
        "known_compounds",
        f"{_MAMMOS}/compound-to-ms/compound-to-experimental-ms/preprocessed_data/"
        "Experimental_Ms_all.csv",
        "b663d84c960a33811db7314a1e2b580479492e4c788efac6c2b0c6c8f6fa22a8",
    ),
}
#: The files of Belot et al. Without them there are no "published" data; the rest are optional.
REQUIRED = ("DS1-RAW.csv", "DS2-RAW.txt")
HOW_TO_GET = (
    f"To use the published data, save {' and '.join(REQUIRED)} from "
    f"{FILES[REQUIRED[0]].url.removesuffix(REQUIRED[0])} in one folder and set the environment "
    "variable CURIE_DATA to it."
)
DATA_CHOICES = ("auto", "published", "starter")
RETRY_PAUSES = (0.5, 2.0, 5.0)  # seconds

_said: set[str] = set()


class DownloadError(OSError):
    """A file is not on this computer and could not be downloaded."""


def _from_folder(folder: str, name: str) -> Path:
    """The file in `folder`, or one folder down."""
    root, remote = Path(folder).expanduser(), FILES[name]
    places = (path for pattern in (name, f"*/{name}") for path in sorted(root.glob(pattern)))
    if (path := next(places, None)) is None:
        absent = f"CURIE_DATA is {folder!r}, which holds no {name}"
        raise ValueError(f"{absent}. {HOW_TO_GET}") if name in REQUIRED else DownloadError(absent)
    if (found := checksum(path)) != remote.sha256:
        raise ValueError(
            f"{path} has the wrong checksum: SHA-256 {found}, expected {remote.sha256}. Was it "
            f"edited, cut short or saved with other line ends? Save it again from {remote.url}."
        )
    return path


def _transfer(url: str, target: str, *_: Any) -> None:
    """Download for pooch. A busy server or a broken transfer is tried again; being offline is not.

    Pooch's own retries would also wait on a missing network, at every start of a command.
    """
    import requests
    from urllib3.exceptions import ProtocolError, ReadTimeoutError

    for pause in (*RETRY_PAUSES, None):
        try:
            response = requests.get(url, timeout=(5, 30))
            response.raise_for_status()
            Path(target).write_bytes(response.content)
            return
        except requests.RequestException as error:
            busy = getattr(error.response, "status_code", 0) in (429, 500, 502, 503, 504)
            broken = any(isinstance(a, ProtocolError | ReadTimeoutError) for a in error.args)
            if pause is None or not (busy or broken):
                raise
            asked = error.response.headers.get("Retry-After", "") if busy else ""  # type: ignore[union-attr]
            time.sleep(min(int(asked), 30) if asked.isdecimal() else pause)


def _from_cache(name: str) -> Path:
    remote = FILES[name]
    path = cache_dir() / remote.folder / name
    if path.is_file() and checksum(path) == remote.sha256:
        return path

    import pooch
    from requests import RequestException

    mirror = os.environ.get("CURIE_DATA_URL")
    url = f"{mirror.rstrip('/')}/{name}" if mirror else remote.url
    pooch.get_logger().setLevel("WARNING")
    try:
        registry = pooch.Pooch(path.parent, "", {name: f"sha256:{remote.sha256}"}, {name: url})
        registry.fetch(name, downloader=_transfer)
    except RequestException as error:
        if isinstance(error, ValueError):  # how requests refuses a malformed address
            raise ValueError(
                f"CURIE_DATA_URL is {mirror!r}, which is no http:// or https:// address. For a "
                "folder on this computer, set CURIE_DATA instead."
            ) from None
        status = getattr(error.response, "status_code", type(error).__name__)
        failure = f"{name} could not be downloaded ({status})"
        if path.exists():
            raise ValueError(f"{path} has the wrong checksum and {failure}. {HOW_TO_GET}") from None
        raise DownloadError(f"{failure}. {HOW_TO_GET}" if name in REQUIRED else failure) from None
    except ValueError:
        raise ValueError(
            f"The download of {url} has the wrong checksum and was discarded. {HOW_TO_GET}"
        ) from None
    except OSError as error:
        raise OSError(
            f"Cannot store {name} in {path.parent} ({error}). Set CURIE_CACHE to a writable folder."
        ) from None
    return path


def published_file(name: str) -> Path:
    """The path of one of `FILES`, verified by its checksum."""
    folder = os.environ.get("CURIE_DATA")
    return _from_folder(folder, name) if folder else _from_cache(name)


def optional_files(names: Iterable[str]) -> dict[str, Path]:
    """Those of the files that can be had. A notice names the others, once."""
    found, missing, reason = {}, [], ""
    for name in names:
        try:
            found[name] = published_file(name)
        except DownloadError as error:
            reason = reason or str(error)
            missing += [name] * (str(error) not in _said)
            _said.add(str(error))
    if missing:
        print(f"Going without {', '.join(missing)}: {reason}. See docs/data.md.", file=sys.stderr)
    return found


def resolve_data(data: str = "auto") -> str:
    """Settle on ``"published"`` or ``"starter"``.

    ``"auto"`` becomes ``"starter"``, with a notice, only if the download fails. A wrong checksum
    or a wrong ``CURIE_DATA`` is always an error.
    """
    if data not in DATA_CHOICES:
        raise ValueError(f"data is {data!r}; choose one of {', '.join(DATA_CHOICES)}.")
    if data == "starter":
        return data
    try:
        for name in REQUIRED:
            published_file(name)
    except DownloadError as error:
        if data == "published":
            raise
        print(
            f"Using our model-compiled starter table, not the published data: {error}",
            file=sys.stderr,
        )
        return "starter"
    return "published"
