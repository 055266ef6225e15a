"""The second step of judging: turn an agent's games, or a group's, into figures with intervals."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

import golf_env
from golf_agents.evaluation.benchmark.rows import Row, warnings_of
from golf_agents.evaluation.estimates import intervals
from golf_agents.evaluation.estimates.all_deals import MIN_FAIR_DEALS, mean_opening, optimum_of
from golf_agents.evaluation.estimates.intervals import Estimate, difference_interval, group_interval
from golf_agents.evaluation.estimates.optimum import Optimum
from golf_agents.evaluation.played import Setup
from golf_agents.storage.curve_file import FIGURES, CurveData, Point
from golf_env.rules import CARD_POINTS, WIN_POINTS

Interval = tuple[float, float]


@dataclass(frozen=True)
class Result:
    """One agent's figures, or a group's. Intervals are 95%, and differences are paired by deal."""

    agent: str
    rules: str
    forced_play: bool
    size: str
    deals: int
    games: int
    win_rate: float
    win_rate_interval: Interval
    mean_strokes: float
    mean_strokes_interval: Interval
    mean_activity: float
    mean_draws: float
    illegal_moves: int
    replaced_moves: int  # the illegal moves for which the env made the first legal move
    seconds_per_game: float
    count_cards: bool
    version: str
    outcomes: np.ndarray = field(compare=False)  # each game's strokes, draws and illegal_moves
    # A single agent's curve, or the place where that curve can be read.
    curve: Path | CurveData | None = field(compare=False)
    checksum: str | None = None
    baseline: str | None = None  # a curve's result has none
    baseline_track: str | None = None
    baseline_env_steps: int | None = None
    percent_of_optimal_vs_baseline: float | None = None
    percent_of_optimal_vs_baseline_interval: Interval | None = None
    win_rate_vs_baseline: float | None = None
    win_rate_vs_baseline_interval: Interval | None = None
    strokes_vs_baseline: float | None = None
    strokes_vs_baseline_interval: Interval | None = None
    optimal_win_rate: float | None = None
    optimal_win_rate_interval: Interval | None = None
    optimal_strokes: float | None = None
    percent_of_optimal: float | None = None
    percent_of_optimal_interval: Interval | None = None
    strokes_above_optimal: float | None = None
    strokes_above_optimal_interval: Interval | None = None
    adjusted_win_rate: float | None = None
    adjusted_win_rate_interval: Interval | None = None
    adjusted_percent_of_optimal: float | None = None
    adjusted_percent_of_optimal_interval: Interval | None = None
    adjusted_win_rate_vs_baseline: float | None = None
    adjusted_win_rate_vs_baseline_interval: Interval | None = None
    warnings: tuple[str, ...] = ()  # each reads on from the agent's name
    runs: "list[Result]" = field(default_factory=list)  # a group's members
    # For a finished curve or a run: what its learner was given, and how long it trained.
    track: str | None = None
    env_steps: int | None = None
    # These are for a language model, whose `illegal_moves` are its illegal replies. But any agent
    # may have forfeits.
    prompt_version: int | None = None
    replies: int | None = None
    unreadable_replies: int | None = None
    forfeits: int | None = None

    def __repr__(self) -> str:
        low, high = self.win_rate_interval
        percent = ""
        if self.percent_of_optimal is not None:
            percent = f", {self.percent_of_optimal:.1f}% of optimal"
        if self.percent_of_optimal_vs_baseline and self.baseline:
            percent += f" ({self.percent_of_optimal_vs_baseline:+.1f} vs {self.baseline!r})"
        warned = ", with warnings" if self.warnings else ""
        wins = f"wins {self.win_rate:.2%} ({low:.2%}, {high:.2%}) of {self.games:,} games"
        return f"<Result of {self.agent!r}: {wins}{percent}{warned}>"

    def as_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON."""
        figures = {part.name: getattr(self, part.name) for part in fields(self) if part.compare}
        return json.loads(json.dumps(figures | {"runs": [run.as_dict() for run in self.runs]}))

    def metrics(self) -> dict[str, float]:
        """The main figures, as a flat dict of numbers.

        It has the percent of optimal if that is known.
        """
        counts = {"games": self.games, "illegal_moves": self.illegal_moves}
        return counts | flat_figures(self, FIGURES)


def flat_figures(judged: Any, names: Sequence[str]) -> dict[str, float]:
    """Those of the named figures that are known, with `_low` and `_high` for their intervals."""
    figures: dict[str, float] = {}
    for name in names:
        value = getattr(judged, name)
        if value is not None:
            low, high = getattr(judged, f"{name}_interval")
            figures |= {name: value, f"{name}_low": low, f"{name}_high": high}
    return figures


def as_point(result: Result, steps: int, extra: dict[str, float]) -> Point:
    point = {"steps": steps, **result.metrics(), "warnings": list(result.warnings)}
    return point | {"extra": extra} if extra else point


def activity(strokes: np.ndarray, cards: Any) -> np.ndarray:
    """The points of games that began with that many cards in the columns."""
    cards_played = cards - strokes.astype(np.int16)
    wins = (strokes == 0).astype(np.int16)
    return CARD_POINTS * cards_played + WIN_POINTS * wins


def named(name: str, estimate: Estimate | None, scale: float = 1) -> dict[str, Any]:
    if estimate is None:
        return {}
    value, low, high = (scale * number for number in estimate)
    return {name: value, f"{name}_interval": (low, high)}


def _above_optimal(above: Estimate, optimal: float) -> dict[str, Any]:
    if above.value >= 0:  # the truth is below zero only for an agent that has seen the stocks
        above = above._replace(low=max(above.low, 0))
    return named("strokes_above_optimal", above) | {"optimal_strokes": optimal}


class Scorer:
    def __init__(
        self, setup: Setup, optimum: Optimum | None = None, baseline: Row | None = None
    ) -> None:
        self.setup = setup
        self.optimum = optimum
        self.baseline = baseline
        self.games = setup.games
        self.settings = setup.settings

    @cached_property
    def all_deals_optimum(self) -> Estimate | None:
        """The variant's optimum, if these games are a fair sample of its deals."""
        is_fair = self.games.are_consecutive and len(self.games.deals) >= MIN_FAIR_DEALS
        return optimum_of(self.settings.variant) if is_fair else None

    def _by_deal(self, values: np.ndarray) -> np.ndarray:
        """Return (runs, deals).

        The shuffles of a deal are not independent, so they count as one sample.
        """
        return values.reshape(len(values), -1, self.games.per_deal).mean(axis=2, dtype=float)

    def _wins(self, row: Row) -> np.ndarray:
        return self._by_deal(row.outcomes["strokes"] == 0)

    def _strokes(self, row: Row) -> np.ndarray:
        return self._by_deal(row.outcomes["strokes"])

    def _rates(self, row: Row) -> tuple[Estimate, Estimate]:
        """The win rate and the mean strokes."""
        wins = self._wins(row)
        strokes = group_interval(self._strokes(row), 0, self.games.size.cards)
        if len(wins) == self.games.per_deal == 1:
            return intervals.rate_interval(int(wins.sum()), wins.size), strokes
        return group_interval(wins, 0, 1), strokes

    def _against_baseline(self, row: Row) -> dict[str, Any]:
        other = self.baseline
        if other is None:
            return {}
        cards = self.games.size.cards
        wins = difference_interval(self._wins(row), self._wins(other), 1)
        strokes = difference_interval(self._strokes(row), self._strokes(other), cards)

        lead: Estimate | None = None
        if self.all_deals_optimum is not None:
            lead = intervals.lead_over_all_deals(wins, self.all_deals_optimum)
        if self.optimum is not None:
            lead = intervals.lead_interval(self._wins(row), self._wins(other), self.optimum.win)

        return {
            "baseline": other.name,
            "baseline_track": other.track,
            "baseline_env_steps": other.env_steps,
            **named("percent_of_optimal_vs_baseline", lead, 100),
            **named("win_rate_vs_baseline", wins),
            **named("strokes_vs_baseline", strokes),
        }

    def _against_all_deals(self, win_rate: Estimate, strokes: Estimate) -> dict[str, Any]:
        if self.all_deals_optimum is None:
            return {}
        share = intervals.share_interval(win_rate, self.all_deals_optimum)
        figures = named("optimal_win_rate", self.all_deals_optimum)
        figures |= named("percent_of_optimal", share, 100)
        if fewest := optimum_of(self.settings.variant, "strokes"):
            figures |= _above_optimal(intervals.gap_interval(strokes, fewest), fewest.value)
        return figures

    def _against_optimum(self, row: Row, win_rate: Estimate, strokes: Estimate) -> dict[str, Any]:
        if self.optimum is None:
            return self._against_all_deals(win_rate, strokes)
        figures = named("optimal_win_rate", intervals.mean_interval(self.optimum.win, 0, 1))
        share = intervals.ratio_interval(self._wins(row), self.optimum.win)
        figures |= named("percent_of_optimal", share, 100)
        if self.optimum.strokes is not None:
            cards = self.games.size.cards
            above = group_interval(self._strokes(row) - self.optimum.strokes, -cards, cards)
            figures |= _above_optimal(above, float(self.optimum.strokes.mean()))
        return figures

    def _less_luck(self, row: Row, with_deal: bool) -> np.ndarray:
        assert row.luck is not None
        luck = row.luck["draws"]
        if with_deal:
            usual_opening, _ = mean_opening(self.settings.variant)
            luck = luck + (row.luck["opening"] - usual_opening)
        return self._wins(row) - self._by_deal(luck)

    def _adjusted(self, row: Row) -> dict[str, Any]:
        """Return the figures with the luck taken off.

        The deal's luck has mean zero only over a fair sample of deals. So on any other list of
        deals, that luck stays in the figures.
        """
        if row.luck is None:
            return {}
        is_fair = self.games.are_consecutive
        wins = self._less_luck(row, is_fair)
        parts = intervals.crossed_variance(wins)
        _, opening_variance = mean_opening(self.settings.variant)
        if is_fair:
            parts.append(opening_variance)
        rate = intervals.interval(float(wins.mean()), parts, wins.mean(axis=0), 0, 1)

        share: Estimate | None = None
        if self.all_deals_optimum is not None:
            share = intervals.share_interval(rate, self.all_deals_optimum)
        if self.optimum is not None:
            less_draws_luck = self._less_luck(row, with_deal=False)
            share = intervals.ratio_interval(less_draws_luck, self.optimum.win)

        figures = named("adjusted_win_rate", rate)
        figures |= named("adjusted_percent_of_optimal", share, 100)
        if self.baseline and self.baseline.luck is not None:
            lead = difference_interval(wins, self._less_luck(self.baseline, is_fair), 1)
            figures |= named("adjusted_win_rate_vs_baseline", lead)
        return figures

    def _beats_perfect_play(self, row: Row, win_rate: Estimate) -> bool:
        """Whether the row is above perfect play by half as much again as its interval reaches down.

        By chance, perfect play itself gets that far about once in 600 times.
        """
        if self.optimum is not None:
            share = intervals.ratio_interval(self._wins(row), self.optimum.win)
        else:
            optimum = optimum_of(self.settings.variant) if self.games.are_consecutive else None
            share = intervals.share_interval(win_rate, optimum) if optimum else None
        return share is not None and share.low - (share.value - share.low) / 2 > 1

    def score(self, row: Row, of_baseline: Sequence[str] = ()) -> Result:
        """`of_baseline` holds the warnings of a baseline that has no row of its own."""
        win_rate, strokes = self._rates(row)
        outcomes = row.outcomes
        runs = []
        if row.is_group:
            runs = [self.score(Row(run.name, [run])) for run in row.runs]
        related = {f"includes {run.agent}": run.warnings for run in runs}
        if self.baseline:
            related[f"is compared with {self.baseline.name}"] = tuple(of_baseline)

        return Result(
            agent=row.name,
            **self.settings.variant.as_keywords(),
            version=golf_env.__version__,
            deals=len(self.games.deals),
            games=outcomes.size,
            mean_activity=float(activity(outcomes["strokes"], self.games.cards()).mean()),
            mean_draws=float(outcomes["draws"].mean()),
            illegal_moves=int(outcomes["illegal_moves"].sum()),
            outcomes=outcomes.ravel(),
            runs=runs,
            **row.facts(),
            **named("win_rate", win_rate),
            **named("mean_strokes", strokes),
            **self._against_baseline(row),
            **self._against_optimum(row, win_rate, strokes),
            **self._adjusted(row),
            warnings=warnings_of(row, self.setup, self._beats_perfect_play(row, win_rate), related),
        )
