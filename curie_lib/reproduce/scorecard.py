"""The papers' claims, kept in ``data/claims``, and the rule that gives each a verdict.

A *figure* agrees if ours lies within two standard errors of the difference, plus the paper's
rounding. It is undecided if zero lies that close to ours too: the data would agree as well with
no effect at all. A *conclusion* says that a quantity, usually a difference, lies above or below a
bound. It agrees or differs if ours is more than two standard errors to one side of the bound, and
is otherwise undecided.
"""

import math
import tomllib
from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from curie_lib.support.paths import data_dir

COLUMNS = ["claim", "published", "ours", "tolerance", "verdict", "note", "error", "where", "key"]


@dataclass(frozen=True)
class Claim:
    """One entry of a claims file.

    Attributes
    ----------
    claim, where, note : str
        What is claimed, with its unit; the paper's figure, table or section; and a remark.
    published : number, bool or str, optional
        A figure with the digits that the paper prints, or an answer that ours must equal.
    above, below : number, optional
        The bounds of a conclusion. Without these and `published`, the result is ours alone.
    repeats : int
        How many splits or samples the published figure averages.
    rounding : number, optional
        For a figure given in words; the default is half the last printed digit.
    band : (low, high), optional
        Where a headline figure of ours must stay, on the published data and at any profile.
    source : str, optional
        The data behind our value, if not the notebook's; as in `Report.figure`.
    """

    claim: str
    where: str = ""
    note: str = ""
    published: Any = None
    above: Any = None
    below: Any = None
    repeats: int = 1
    rounding: Any = None
    band: Any = None
    source: str | None = None


def load_claims(number: str) -> dict[str, Claim]:
    """The claims of a notebook by key, in the order of its file."""
    path = data_dir() / "claims" / f"{number}.toml"
    if not path.exists():
        return {}
    entries = tomllib.loads(path.read_text("utf-8"), parse_float=Decimal)  # keeps the 0 of 0.960
    return {key: Claim(**entry) for key, entry in entries.items()}


def _text(value: Any, digits: int = 4) -> str:
    """A value as the scorecard shows it: yes or no, a count, or a few significant digits."""
    if value is None:
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Real) and not isinstance(value, Integral):
        return np.format_float_positional(
            float(value), precision=digits, fractional=False, trim="-"
        )
    return str(value)


def _rounded(value: Any, error: float) -> tuple[str, str]:
    """A value and its error as text. The error has two digits, and the value ends where it does.

    Examples
    --------
    >>> _rounded(143.46, 25.2), _rounded(0.0132, 0.01), _rounded(89.314, 0.0)
    (('143', '25'), ('0.013', '0.010'), ('89.31', ''))
    """
    if not 0 < error < math.inf:
        return _text(value), ""
    shown = format(Decimal(f"{error:.1e}"), "f")
    decimals = len(shown.partition(".")[2])
    return f"{value:z.{decimals}f}", shown


def _estimate(ours: Any) -> tuple[Any, float, int]:
    """Our value, the standard deviation of one repeat, and the number of repeats."""
    if isinstance(ours, tuple):
        value, error = ours
        return value, float(error), 1
    if np.ndim(ours) == 0:
        return ours, 0.0, 1
    repeats = np.asarray(ours, dtype=float).ravel()
    spread = repeats.std(ddof=1) if len(repeats) > 1 else math.nan
    return repeats.mean(), spread, len(repeats)


def _conclusion(claim: Claim, value: float, tolerance: float) -> tuple[str, str]:
    """The bounds as text, and the verdict."""
    low = -math.inf if claim.above is None else float(claim.above)
    high = math.inf if claim.below is None else float(claim.below)
    bounds = [(">", claim.above), ("<", claim.below)]
    text = " and ".join(f"{sign} {bound}" for sign, bound in bounds if bound is not None)
    inside = min(value - low, high - value)
    if not abs(inside) > tolerance:
        return text, "undecided"
    return text, "agrees" if inside > 0 else "differs"


def _figure(claim: Claim, value: float, error: float) -> tuple[float, str]:
    """The tolerance and the verdict, from the standard error of the difference."""
    half_digit = 0.5 * 10.0 ** int(Decimal(claim.published).as_tuple().exponent)
    tolerance = 2 * error + float(half_digit if claim.rounding is None else claim.rounding)
    if abs(value - float(claim.published)) > tolerance:
        return tolerance, "differs"
    resolved = abs(value) > tolerance or (claim.published == 0 and not math.isnan(tolerance))
    return tolerance, "agrees" if resolved else "undecided"


def verdict_row(claim: Claim, ours: Any, *, compare: bool = True) -> dict[str, str]:
    """One row of the scorecard.

    Parameters
    ----------
    ours
        A pair ``(value, standard error)``; an array or Series with a value for each repeat; or a
        plain value, which has no sampling error. The paper is taken to have our spread for each
        of its own repeats.

    Examples
    --------
    >>> verdict_row(Claim("MAE (K)", published=69), [70.0, 74.0, 72.0])["verdict"]
    'agrees'
    >>> verdict_row(Claim("Gain in R²", above=0), (0.004, 0.003))["verdict"]
    'undecided'
    """
    value, spread, n = _estimate(ours)
    error = spread / math.sqrt(n)
    published, tolerance, note = _text(claim.published), None, claim.note
    if value is None:
        verdict = "not compared"
    elif claim.above is not None or claim.below is not None:
        tolerance = 2 * error
        published, verdict = _conclusion(claim, value, tolerance)
    elif claim.published is None:
        verdict = "not in the paper"
    elif isinstance(claim.published, bool | str):
        verdict = "agrees" if claim.published == value else "differs"
    else:
        tolerance, verdict = _figure(claim, value, spread * math.sqrt(1 / n + 1 / claim.repeats))
    if not compare:
        verdict, note = "not compared", "A run on the starter table compares nothing."
    value_text, error_text = _rounded(value, error)
    return {
        "claim": claim.claim,
        "published": published,
        "ours": value_text,
        "tolerance": _text(tolerance or None, 2),
        "verdict": verdict,
        "note": note,
        "error": error_text,
        "where": claim.where,
    }
