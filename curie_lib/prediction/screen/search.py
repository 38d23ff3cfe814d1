"""One run of the screen: which candidates the predictor scores, and which of those qualify."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import pandas as pd
from tqdm import tqdm

from curie_lib.inputs.compositions import (
    chemical_system,
    composition_key,
    fraction_matrix,
    made_of,
    nearest_composition,
    share_matrix,
)
from curie_lib.inputs.datasets import SAME_COMPOUND, is_new
from curie_lib.inputs.download import DATA_CHOICES
from curie_lib.inputs.elements import SYMBOLS, element_properties
from curie_lib.inputs.families import family
from curie_lib.inputs.formulas import as_written, spelled
from curie_lib.inputs.known_compounds import compound_facts
from curie_lib.inputs.prices import price_per_kg
from curie_lib.inputs.spelling import usual_spelling
from curie_lib.prediction.model.predictor import Predictor
from curie_lib.prediction.model.status import PROBABLY, PROBABLY_NOT
from curie_lib.prediction.screen import candidates
from curie_lib.prediction.screen.constraints import SLACK, Constraints, Rule
from curie_lib.prediction.screen.ranking import by_chance, varied

if TYPE_CHECKING:
    from sklearn.pipeline import Pipeline

COLUMNS = [
    *["formula", "tc", "tc_low", "tc_high", "status", "price", "known", "nearest", "system"],
    *["family", "note", "origin", "chance", "p_ferro", "measured", "source", "parent"],
    *["material_id", "dft_decomposition", "dft_ms", "dft_ms_if_parallel", "evidence", "model"],
]
LISTED = ["measured", "compiled"]  # the origins of the magnets whose Tc the model was given
NOVEL = 0.05 - SLACK  # how far from every measured compound `new_only` keeps
METASTABLE = 0.1  # eV/atom; listed compounds above this are mostly theory, or made under pressure
BATCH = 8192  # candidates between two updates of the progress bar; enough for four threads
MAX_ROUNDS = 8
MAX_LEADERS = 200
NOTHING_MAGNETIC = "Nothing magnetic was found that the model is sure enough of"
NOTHING_NEW = "Only new compositions are asked for, but none is 5 at.% from every measured one"
UNFILTERED = "no stability filter was applied, since the DFT energies are not in use"


class Search:
    """Scores candidates in stages, since the first stage often fills the list."""

    def __init__(self, model: Predictor, limits: Constraints, data: str, bar: tqdm) -> None:
        if data not in DATA_CHOICES:
            raise ValueError(f"data is {data!r}; choose one of {', '.join(DATA_CHOICES)}.")
        model._fitted()
        self.model, self.limits, self.bar = model, limits, bar
        self.usable = limits.usable(model.elements_)
        if data == "auto" and not model.unlabelled_:
            data = "starter"
        self.facts = compound_facts(data=data)
        self._check_facts()
        self.listed = candidates.listed(model)
        self.origins = set(limits.origins)
        # A model of our own tables alone has nothing nearer to a measurement than those.
        self.has_published = bool(self.listed["evidence"].any())
        if "measured" in self.origins and not self.has_published:
            self.origins.add("compiled")
        if limits.parent is not None:
            self.parent = model.explain([limits.parent]).iloc[0]
            if not limits.names_a_temperature:
                self.limits = replace(limits, above=max(0.0, self.parent["tc"]))
        self.parts: list[pd.DataFrame] = []
        self.tests: list[pd.DataFrame] = []
        self._unscored = self.listed

    @cached_property
    def made(self) -> pd.DataFrame:
        """The candidates from the list of compounds that have been made."""
        return candidates.made(self.listed, self.facts)

    def _check_facts(self) -> None:
        needs = {
            "formula": ("known compounds", set(self.limits.origins) == {"made"}),
            "dft_decomposition": ("DFT energies", self.limits.max_decomposition is not None),
            "dft_ms": ("DFT magnetisations", self.limits.min_ms is not None),
        }
        for column, (name, needed) in needs.items():
            if needed and self.facts[column].isna().all():
                raise ValueError(
                    f"This screen needs the published table of {name}, which is not in use. "
                    "Choose the published data; docs/data.md says how to get the files."
                )

    def score_likeliest(self) -> pd.DataFrame:
        """Score the magnets with a listed Tc in the wanted range, and return those that qualify."""
        first = {"measured"} if self.has_published else set(LISTED)
        rows = self._unscored
        likely = rows["origin"].isin(first & self.origins)
        likely &= rows["listed_tc"].between(*self.limits.wanted)
        rows, self._unscored = self._well_mixed(rows[likely]), rows[~likely]
        self._score(rows[self.limits.allows(share_matrix(rows["fractions"]), self.usable)])
        if not self.parts:
            return pd.DataFrame()
        rows = self._scored()
        return rows[self._qualifies(rows) & (rows["tc_low"] >= self.limits.min_tc)]

    def score_the_rest(
        self, step: float, forest: Pipeline | None, top: int, per_family: int | None
    ) -> pd.DataFrame:
        """Score all that is left, and return all that qualifies. The arguments are for the grid."""
        self._score_sound_candidates()
        if "hypothetical" in self.origins:
            self._explore_grid(step, forest, top, per_family)
        return self._results()

    def _score_sound_candidates(self) -> None:
        """Score the other listed, made and substituted candidates, as far as asked for."""
        pools = [self._unscored[self._unscored["origin"].isin(self.origins)]]
        if "made" in self.origins:
            pools.append(self.made)
        if "substitution" in self.origins:
            pools.append(self._substitutions())
        pool = self._well_mixed(pd.concat(pools, ignore_index=True))
        shares = share_matrix(pool["fractions"])

        def possible(rules: Sequence[Rule]) -> bool:
            return bool(self.limits.allows(shares, self.usable, rules).any())

        rules = self.limits.rules(SYMBOLS)
        if "hypothetical" not in self.origins and not self.parts and not possible(rules):
            kinds = ", ".join(self.limits.origins)
            among = f"candidate ({kinds}). Relax one of these, or admit hypothetical ones"
            if self.limits.parent is not None:
                among = f"substitution in {self.limits.parent}"
            raise self.limits.conflict(rules, possible, among)
        self._score(pool[self.limits.allows(shares, self.usable, rules)])

    def _substitutions(self) -> pd.DataFrame:
        """Those in the parent that was named, or else in every sound one of usable elements."""
        parents = candidates.sound_parents(self.model, self.listed, self.facts)
        on_record = self.facts["formula"].dropna()
        existing = on_record if len(on_record) else parents["formula"]
        if self.limits.parent is None:
            parents = parents[made_of(parents["formula"], self.usable)]
        else:
            parents = pd.DataFrame({"formula": [as_written(self.limits.parent)], "evidence": 0})
        return candidates.substituted(parents, existing, self.usable)

    def _well_mixed(self, rows: pd.DataFrame) -> pd.DataFrame:
        shares = share_matrix(rows["fractions"])
        exists = ~self.limits.well_mixed(shares)  # the others need no exemption
        asked = rows.loc[exists, ["origin", "formula", "fractions"]].itertuples(index=False)
        exists[exists] = [candidates.exists_as_written(*row) for row in asked]
        return rows[self.limits.well_mixed(shares, exists)]

    def _explore_grid(
        self, step: float, forest: Pipeline | None, top: int, per_family: int | None
    ) -> None:
        """Score a forest's picks, then the neighbours of the leaders until those stay the same."""
        # Imported late, since scikit-learn and numba take longer to import than a small screen.
        from curie_lib.prediction.baselines import paper_forest
        from curie_lib.prediction.screen.grid import Grid

        model, training = self.model, self.model.training_
        grid = Grid(self.limits, model.elements_ if forest is None else forest[0].elements_, step)
        if not self.parts:
            grid.check()
        if forest is None:
            self.bar.set_postfix_str("fitting a forest", refresh=False)
            self.bar.update(0)
            forest = paper_forest(n_jobs=model.n_jobs).fit(training["formula"], training["tc"])
            self.bar.set_postfix_str("", refresh=False)
        batch = grid.propose(forest[-1], n_jobs=model.n_jobs, progress=not self.bar.disable)
        # Formulas are conventionally written with the least electronegative element first.
        rank = element_properties()["electronegativity"].to_dict()
        seen: set[tuple] = set()
        expanded: set[str] = set()
        for _ in range(MAX_ROUNDS):
            fresh = {key: c for c in batch if (key := composition_key(c)) not in seen}
            seen.update(fresh)
            fractions = [{s: c[s] for s in sorted(c, key=rank.__getitem__)} for c in fresh.values()]
            shares = share_matrix(fractions)
            allowed = self.limits.well_mixed(shares) & self.limits.allows(shares, self.usable)
            rows = pd.DataFrame({"fractions": fractions}, dtype=object)[allowed]
            formulas = [spelled({s: 100 * x for s, x in c.items()}) for c in rows["fractions"]]
            self._score(rows.assign(formula=formulas, origin="hypothetical", evidence=0))
            leaders = self._leaders(top, per_family)
            leaders = leaders[~leaders["formula"].isin(expanded)]
            if leaders.empty:
                break
            expanded.update(leaders["formula"])
            batch = [c for fractions in leaders["fractions"] for c in grid.neighbours(fractions)]

    def _leaders(self, top: int, per_family: int | None) -> pd.DataFrame:
        """The candidates worth exploring around: the list as it stands, and as many runners-up."""
        scored = self._scored()
        scored = scored[scored["fractions"].map(len) <= 3]
        size, quota = min(2 * top, MAX_LEADERS), per_family and 2 * per_family
        qualify = self._qualifies(scored)  # what falls short can still lead on
        pools = (scored[qualify], scored[~qualify])
        return pd.concat([varied(by_chance(pool), size, quota) for pool in pools])

    def _score(self, rows: pd.DataFrame) -> None:
        """Ask the predictor about the rows that quicker tests do not rule out."""
        if rows.empty:
            return
        least = PROBABLY_NOT if self.limits.allow_unfamiliar else PROBABLY
        rows = self._looked_up(rows)
        self.tests.append(self._tests_on_record(rows))
        if "hypothetical" not in self.origins:  # on the grid, what falls short can still lead on
            rows = rows[self.tests[-1].all(axis=1)]
        unlisted = rows[~rows["origin"].isin(LISTED)]
        if len(unlisted):
            p_ferro = self.model.predict_order(unlisted["fractions"])["p_ferro"].to_numpy()
            rows = rows.drop(unlisted.index[p_ferro < least])
        self.bar.total = self.bar.n + len(rows)
        for start in range(0, max(len(rows), 1), BATCH):
            self.parts.append(self._predicted(rows.iloc[start : start + BATCH]))
            self.bar.update(len(self.parts[-1]))

    def _looked_up(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Add what is on record, and the ``distance`` to the nearest listed magnet, if near."""
        rows = candidates.with_facts(rows.reset_index(drop=True), self.facts).assign(distance=0.0)
        if (unlisted := ~rows["origin"].isin(LISTED)).any():
            reach = NOVEL if self.limits.new_only else SAME_COMPOUND
            asked, listed = rows["fractions"][unlisted], self.listed["fractions"]
            rows.loc[unlisted, "distance"] = nearest_composition(asked, listed, within=reach)[1]
        return rows

    def _predicted(self, rows: pd.DataFrame) -> pd.DataFrame:
        answers = self.model.explain(rows["formula"], between=self.limits.wanted)
        answers["nearest"] = [text.partition("; ")[0] for text in answers["nearest"]]
        answers["system"] = [chemical_system(shares) for shares in rows["fractions"]]
        answers["family"] = [family(shares).name for shares in rows["fractions"]]
        return rows.join(answers.drop(columns=["input", "formula"]).set_axis(rows.index))

    def _scored(self) -> pd.DataFrame:
        return pd.concat(
            [part for part in self.parts if len(part)] or self.parts, ignore_index=True
        )

    def _tests_on_record(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Whether each candidate passes each test that needs a table but no prediction.

        A column's name says what is wrong if no candidate passes it.
        """
        limits, energy = self.limits, rows["dft_decomposition"]
        tests = {NOTHING_NEW: rows["distance"].gt(NOVEL) | (not limits.new_only)}
        if (most := limits.max_decomposition) is not None:
            name = f"No candidate has a DFT decomposition energy of at most {most:g} eV/atom"
            tests[name] = energy <= most
        else:
            name = f"By DFT, every candidate is unstable by more than {METASTABLE} eV/atom"
            tests[name] = rows["origin"].isin(LISTED) | ~(energy > METASTABLE)
        if (least := limits.min_ms) is not None:
            name = f"No candidate has a credible DFT magnetisation of at least {least:g} T"
            tests[name] = rows["dft_ms"] >= least
        return pd.DataFrame(tests)

    def _qualifies(self, scored: pd.DataFrame) -> pd.Series:
        statuses = ["ok", "unfamiliar"] if self.limits.allow_unfamiliar else ["ok"]
        return scored["status"].isin(statuses) & self._tests_on_record(scored).all(axis=1)

    def _why_nothing_qualifies(self) -> str:
        tests = pd.concat(self.tests)
        left = tests.cummin(axis=1).any()  # whether any candidate is left after each test
        return NOTHING_MAGNETIC if tests.empty or left.all() else str(left.idxmin())

    def _results(self) -> pd.DataFrame:
        """The candidates that qualify, each once; or a ValueError that says why none does."""
        limits, rows = self.limits, self._scored()
        if (rows := rows[self._qualifies(rows)]).empty:
            reason = self._why_nothing_qualifies()
            raise ValueError(f"{reason}{limits.summary()}. Relax one of these.")
        if limits.parent is None:  # or else every substitution is wanted, measured or not
            rows = self._each_once(rows)
        if rows.empty:
            raise ValueError(f"Every candidate{limits.summary()} has been made or measured.")
        best = rows.loc[rows["tc_low"].idxmax()]
        if best["tc_low"] < limits.min_tc:
            raise ValueError(
                f"The minimum Tc of {limits.min_tc:g} K cannot be met{limits.summary()}: the best "
                f"candidate is {best['formula']}, whose interval starts at {best['tc_low']:.0f} K. "
                "Lower the minimum or relax another constraint."
            )
        return rows[rows["tc_low"] >= limits.min_tc]

    def _each_once(self, rows: pd.DataFrame) -> pd.DataFrame:
        """What is within 1 at.% of something that exists is that thing, and goes by its name."""
        repeated = (rows["distance"] <= SAME_COMPOUND) & ~rows["origin"].isin(LISTED)
        proposed = rows["origin"].isin(["substitution", "hypothetical"]) & ~repeated
        if proposed.any():
            repeated[proposed] = ~is_new(rows["fractions"][proposed], self.made["fractions"])
        return rows[~repeated & ~rows["fractions"].map(composition_key).duplicated()]

    def described(self, scored: pd.DataFrame) -> pd.DataFrame:
        """Scored candidates with the columns that a user sees."""
        shares = share_matrix(scored["fractions"]).toarray()
        respelled = scored["formula"][scored["origin"] == "made"].map(usual_spelling)
        rows = scored.assign(
            formula=respelled.combine_first(scored["formula"]),
            price=price_per_kg(pd.DataFrame(shares, columns=SYMBOLS)),
            known=scored["distance"] <= SAME_COMPOUND,
        )
        rows = rows.reindex(columns=COLUMNS)
        if self.facts["dft_decomposition"].isna().all():
            rows["note"] = (rows["note"] + f"; {UNFILTERED}").str.removeprefix("; ")
        if self.limits.parent is not None:
            parent_price = price_per_kg(fraction_matrix([self.limits.parent]))[0]
            rows["tc_change"] = rows["tc"] - self.parent["tc"]
            rows["price_change"] = rows["price"] - parent_price
        return rows.astype({"parent": object}).fillna({"parent": ""}).reset_index(drop=True)
