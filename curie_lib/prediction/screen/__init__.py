"""A short, varied list of what to make, ranked by the chance of being the wanted ferromagnet.

Candidates are measured magnets, compounds that have been made, and substitutions in a named parent.
Free points of the composition grid come only on request.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from curie_lib.inputs.resources import progress_bar
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.screen.constraints import Constraints
from curie_lib.prediction.screen.ranking import check_lengths, price_front, shortlist
from curie_lib.prediction.screen.search import Search

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

__all__ = ["Constraints", "find_candidates", "price_front", "screen", "shortlist"]


def screen(
    model: Predictor,
    *,
    top: int = 20,
    per_family: int | None = 2,
    step: float = 0.01,
    data: str = "auto",
    progress: bool = False,
    **constraints: Any,
) -> pd.DataFrame:
    """List the candidates that are most likely to be ferromagnets with the wanted Tc.

    Parameters
    ----------
    model : Predictor
        Such as a fitted `CurieRegressor`. Its training compounds are the measured candidates.
    top : int
        The greatest length of the list.
    per_family : int or None
        The most rows of one family, which is the set of elements with 30 at.% or more. None lists
        the best systems however alike they are.
    step : float
        The spacing, in atomic fraction, of the grid of ``hypothetical`` candidates.
    data : {"auto", "published", "starter"}
        Whether to read the published tables of known compounds and DFT values. ``"auto"`` does
        so if the model learnt from that list, as the default model of the published data has.
    progress : bool
        Show progress on standard error.
    **constraints
        The parameters of `Constraints`, such as ``require=["Fe"]`` or ``target_tc=295``.

    Returns
    -------
    pandas.DataFrame
        At most one row per chemical system, by falling ``chance``. docs/screening.md describes
        the columns; those that `CurieRegressor.explain` also has mean the same.

    Raises
    ------
    ValueError
        If the constraints cannot be met. The message names the conflict.
    """
    lengths: dict[str, Any] = {"top": top, "per_family": per_family}
    limits = Constraints(**constraints)
    scored = find_candidates(model, limits, step=step, data=data, progress=progress, **lengths)
    return shortlist(scored, **lengths)


def find_candidates(
    model: Predictor,
    constraints: Constraints,
    *,
    top: int = 20,
    per_family: int | None = 2,
    step: float = 0.01,
    forest: Pipeline | None = None,
    data: str = "auto",
    progress: bool = False,
) -> pd.DataFrame:
    """The search behind `screen`: every candidate that it scores and that meets the constraints.

    `top`, `per_family`, `step` and `forest` steer only the search for hypothetical candidates. To
    share its forest among searches, pass a `paper_forest` fitted to the model's training compounds.
    """
    check_lengths(top, per_family)
    with progress_bar(None, "Screening", "candidates", show=progress) as bar:
        search = Search(model, constraints, data, bar)
        search.score_sound_candidates()
        if "hypothetical" in constraints.origins:
            search.explore_grid(step, forest, top, per_family)
    return search.results()
