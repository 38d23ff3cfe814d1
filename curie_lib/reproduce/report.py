"""A notebook's link to its run: sizes by profile, stamped figures and tables, and claims."""

import io
import platform
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from decimal import Decimal
from importlib.metadata import version
from typing import Any, TypeVar

import matplotlib.pyplot as plt
import pandas as pd
from IPython import get_ipython
from IPython.display import Image, Markdown, display
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from tqdm import tqdm

from curie_lib import __version__
from curie_lib.display.figure_text import describe_figure
from curie_lib.display.style import COLORS, use_style
from curie_lib.display.tables import has_labels, table_views
from curie_lib.inputs.download import HOW_TO_GET, resolve_data
from curie_lib.reproduce.profiles import PROFILES
from curie_lib.reproduce.scorecard import COLUMNS, Claim, load_claims, verdict_row
from curie_lib.support.paths import atomic_path, user_path

T = TypeVar("T")
_LIBRARIES = ("numpy", "scipy", "pandas", "scikit-learn", "numba", "pymatgen-core", "matplotlib")
_SOURCES = {
    "rare_earth": "reconstructed rare-earth table (model-compiled)",
    "starter": "starter table (model-compiled)",
}


class Report:
    """Shows a notebook's results and, if `out` is given, writes them there.

    The papers' claims are in ``data/claims/NUMBER.toml``. A notebook hands over its own values
    with `score`, shows the verdicts with `against_the_paper` and saves them with `finish`.

    Parameters
    ----------
    number : str
        The notebook's number, which starts the name of every file written.
    profile : {"quick", "standard", "paper"}
    data : {"auto", "published", "starter"}
        Resolved on the spot; the attribute `data` is ``"published"`` or ``"starter"``. Hand the
        notebook's own `data`, not the attribute, to a call that may go without an optional file.
    out : str or None
        The folder that receives ``figures/`` and ``tables/``.
    uses_published : bool
        False for a notebook that reads only the rare-earth table.

    Attributes
    ----------
    source : str
        The data that a stamp names unless it is given another `source`.
    reference : str
        The `source` of the default model's data.
    """

    def __init__(
        self, number: str, *, profile: str, data: str, out: str | None, uses_published: bool = True
    ) -> None:
        if profile not in PROFILES:
            raise ValueError(f"profile is {profile!r}; choose one of {', '.join(PROFILES)}.")
        self.number, self.profile = number, profile
        self.out = None if out is None else user_path(out)
        self.data = resolve_data(data) if uses_published else data
        self._stand_in = uses_published and self.data == "starter"
        self.source = f"{self.data} data" if uses_published else "rare_earth"
        collection = "reference collection (in part model-compiled)"
        self.reference = collection if self.data == "published" else _SOURCES["starter"]
        self._claims = load_claims(number)
        self._ours: dict[str, Any] = {}
        use_style()
        banner = f"**This run:** {self._stamp()}."
        if profile == "quick":
            banner += " Repeats and sizes are reduced, so the numbers are rough."
        if self._stand_in:
            banner += (
                "\n\n> **These are not the papers' data.** DS1 and DS2 are stand-ins cut from our "
                "small starter table, which is model-compiled: recalled from the literature by a "
                "language model, without a citation. So nothing below can be compared with the "
                f"paper, and the text may not describe what you see. {HOW_TO_GET}"
            )
        self.say(banner)

    def size(self, chosen: T | None, *, quick: T, standard: T, paper: T) -> T:
        """`chosen` if the user set it, else the value for this run's profile."""
        if chosen is not None:
            return chosen
        return {"quick": quick, "standard": standard, "paper": paper}[self.profile]

    def say(self, text: str) -> None:
        """Show Markdown, for prose that quotes computed numbers."""
        display(Markdown(text))

    def progress(self, items: Collection[T], label: str) -> Iterator[T]:
        """Yield `items`, and meanwhile show a live reader the count and the time left."""
        start = time.monotonic()
        with _status_line() as show:
            for done, item in enumerate(items):
                show(tqdm.format_meter(done, len(items), time.monotonic() - start, prefix=label))
                yield item

    @contextmanager
    def busy(self, label: str) -> Iterator[None]:
        """Show a live reader `label` while one long call runs."""
        with _status_line() as show:
            show(f"{label} ...")
            yield

    def _stamp(self, source: str | None = None) -> str:
        source = source or self.source
        return f"{self.profile} profile, {_SOURCES.get(source, source)}"

    def _write(self, folder: str, name: str, content: bytes) -> None:
        if self.out is not None:
            with atomic_path(self.out / folder / f"{self.number}_{name}") as temporary:
                temporary.write_bytes(content)

    def figure(
        self, fig: Figure, name: str, caption: str = "", *, source: str | None = None
    ) -> None:
        """Stamp a figure with the profile and data, save it as PNG and PDF, show and close it.

        `caption` is Markdown to go under it. The figure's alternative text is made from its own
        titles and labels.
        `source` names data other than the notebook's: "rare_earth", "starter", or any words.
        """
        stand_in = self._stand_in and source is None
        stamp = self._stamp(source) + (": NOT THE PUBLISHED DATA" if stand_in else "")
        color = COLORS["red" if stand_in else "grey"]
        fig.draw_without_rendering()
        drawn = fig.get_tightbbox()
        x, y = (drawn.x1, drawn.y0 - 0.03) / fig.get_size_inches()
        text = fig.text(x, y, stamp, ha="right", va="top", color=color, fontsize=6.5)
        stamped = text.get_window_extent().transformed(fig.dpi_scale_trans.inverted())
        box = Bbox.union([drawn, stamped]).padded(0.05)

        alt = describe_figure(fig) or name.replace("_", " ")
        display(Image(_render(fig, box, format="png", dpi=110), alt=alt))
        if caption:
            self.say(f"**Figure.** {caption}")
        if self.out is not None:
            self._write("figures", f"{name}.png", _render(fig, box, format="png", dpi=200))
            pdf = _render(fig, box, format="pdf", dpi=300, metadata={"CreationDate": None})
            self._write("figures", f"{name}.pdf", pdf)
        plt.close(fig)

    def _write_table(self, frame: pd.DataFrame, name: str) -> None:
        text = frame.to_csv(index=has_labels(frame), float_format="%.8g", lineterminator="\n")
        self._write("tables", f"{name}.csv", text.encode())

    def table(
        self,
        frame: pd.DataFrame | pd.Series,
        name: str,
        title: str = "",
        *,
        rows: int = 60,
        source: str | None = None,
    ) -> None:
        """Show a table's first `rows` under `title`; save it as CSV, stamped in a column ``run``.

        Put units in the column names; the library's usual columns, such as ``mae``, get theirs.
        `source` is as in `figure`.
        """
        frame, stamp = pd.DataFrame(frame), self._stamp(source)
        self._write_table(frame.assign(run=stamp), name)
        if len(frame) > rows:
            stamp = f"The first {rows} of {len(frame):,} rows; {stamp}"
        title = title or name.replace("_", " ").capitalize()
        display(table_views(frame.head(rows), title, stamp), raw=True)

    def score(self, **ours: Any) -> None:
        """Hand over our values, each under the key of its claim.

        Give a pair ``(value, standard error)``, an array or Series with a value for each repeat,
        or, for a count or a name, the plain value.
        """
        if unknown := ours.keys() - self._claims.keys():
            names = ", ".join(sorted(unknown))
            raise ValueError(f"data/claims/{self.number}.toml has no claim called {names}.")
        self._ours |= ours

    def claim(
        self,
        claim: str,
        *,
        published: Any,
        ours: Any,
        tolerance: float | None = None,
        note: str = "",
    ) -> None:
        """Record a claim that is in no claims file, with a tolerance of its own."""
        if not isinstance(published, bool | str | None):
            published = Decimal(f"{published:.4g}")
        self._claims[claim] = Claim(claim, note=note, published=published, rounding=tolerance or 0)
        self._ours[claim] = ours

    def _scorecard(self) -> pd.DataFrame:
        rows = [
            verdict_row(claim, self._ours.get(key), compare=self.data != "starter")
            | {"key": key, "run": self._stamp(claim.source)}
            for key, claim in self._claims.items()
        ]
        return pd.DataFrame(rows, columns=[*COLUMNS, "run"])

    def against_the_paper(self, **ours: Any) -> None:
        """Hand over any further values, as `score` does, and show every claim's verdict."""
        self.score(**ours)
        card = self._scorecard()
        card["ours"] += card["error"].map(lambda error: f" ± {error}" if error else "")
        shown = card[["claim", "where", "published", "ours", "tolerance", "verdict", "note"]]
        stamp = "± is one standard error; " + "; ".join(card["run"].unique())
        display(table_views(shown, "The paper's claims and our results", stamp), raw=True)

    def finish(self) -> None:
        """Save the claims for the scorecard and show the versions in use."""
        if self._claims:
            self._write_table(self._scorecard(), "claims")
        versions = ", ".join(f"{name} {version(name)}" for name in _LIBRARIES)
        python = platform.python_version()
        self.say(f"*curie_lib {__version__}, Python {python}, {versions}*")


def _render(fig: Figure, box: Bbox, **options: Any) -> bytes:
    """The file of a figure that is already laid out, cut to a `box` in inches."""
    buffer = io.BytesIO()
    # With any layout engine, even the one called "none", savefig draws the figure twice.
    with plt.rc_context({"figure.constrained_layout.use": False, "figure.autolayout": False}):
        fig.set_layout_engine(None)
        fig.savefig(buffer, bbox_inches=box, **options)
    return buffer.getvalue()


@contextmanager
def _status_line() -> Iterator[Callable[[str], None]]:
    """Give a function that rewrites one line of output, which is emptied afterwards.

    The line appears only in a front end that can take input, so never in a stored run.
    """
    request = getattr(get_ipython(), "parent_header", None) or {}
    if not request.get("content", {}).get("allow_stdin"):
        yield lambda text: None
        return
    line = display({"text/plain": ""}, raw=True, display_id=True)
    try:
        yield lambda text: line.update({"text/plain": text}, raw=True)
    finally:
        line.update({"text/plain": ""}, raw=True)
