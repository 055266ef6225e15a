"""Turn the sums of an agent's layouts, or a group's, into its skills with their intervals."""

import json
import math
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

import golf_env
from golf_agents.evaluation.benchmark.rows import Row, warnings_of
from golf_agents.evaluation.benchmark.scoring import Interval, flat_figures, named
from golf_agents.evaluation.estimates.intervals import Estimate, ratio_interval
from golf_agents.evaluation.estimates.weighted import score_interval
from golf_agents.evaluation.played import SKILL_SUMS, Setup

SKILLS = ("which_card", "when_to_stop", "remembering")
_LOSSES = {
    "which_card_cost": "card_loss",
    "when_to_stop_cost": "stop_loss",
    "forfeit_cost": "forfeit_loss",
}

_Sums = dict[str, np.ndarray]  # (runs, layouts) for each of the SKILL_SUMS


@dataclass(frozen=True)
class Skills:
    """One agent's skills, or a group's. Intervals are 95%, and their unit is a layout.

    A score is 0 for a simple player that lacks the skill, and 100 for perfect play. It is None if
    nothing was at stake, and `absent` then says why. A cost is in points of optimal.
    """

    agent: str
    rules: str
    forced_play: bool
    size: str
    count_cards: bool
    objective: str
    deals: int
    deal_range: str | None  # such as "1-1000", if the deals are consecutive
    shuffles: int
    games: int
    version: str
    which_card: float | None = None
    which_card_interval: Interval | None = None
    when_to_stop: float | None = None
    when_to_stop_interval: Interval | None = None
    remembering: float | None = None
    remembering_interval: Interval | None = None
    percent_of_optimal: float | None = None  # on these layouts; it and the costs add up to 100
    percent_of_optimal_interval: Interval | None = None
    which_card_cost: float | None = None
    which_card_cost_interval: Interval | None = None
    when_to_stop_cost: float | None = None
    when_to_stop_cost_interval: Interval | None = None
    forfeit_cost: float | None = None
    forfeit_cost_interval: Interval | None = None
    forfeits: int = 0  # games that were given up, or lost to illegal moves
    replaced_moves: int = 0  # illegal moves; the scores are for the moves that were made instead
    absent: dict[str, str] = field(default_factory=dict)
    track: str | None = None
    env_steps: int | None = None
    checksum: str | None = None
    prompt_version: int | None = None
    warnings: tuple[str, ...] = ()  # each reads on from the agent's name
    runs: "list[Skills]" = field(default_factory=list)  # a group's members

    def __repr__(self) -> str:
        scores = ", ".join(f"{in_words(skill)} {self.shown(skill)}" for skill in SKILLS)
        warned = ", with warnings" if self.warnings else ""
        return f"<Skills of {self.agent!r}: {scores}{warned}>"

    def estimate(self, figure: str) -> Estimate | None:
        value = getattr(self, figure)
        return None if value is None else Estimate(value, *getattr(self, f"{figure}_interval"))

    def shown(self, figure: str) -> str:
        """A figure and its interval in whole points, or a dash if it is absent."""
        estimate = self.estimate(figure)
        return "{} ({}, {})".format(*map(round, estimate)) if estimate else "-"

    def as_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON."""
        return json.loads(json.dumps(asdict(self)))

    def metrics(self) -> dict[str, float]:
        """The scores, the costs and the percent of optimal, as a flat dict of numbers."""
        return {"games": self.games} | flat_figures(self, (*SKILLS, *_LOSSES, "percent_of_optimal"))


def in_words(skill: str) -> str:
    return skill.replace("_", " ")


def score_skills(row: Row, setup: Setup, objective: str = "win") -> Skills:
    records = np.array([run.skill_sums for run in row.runs], SKILL_SUMS)
    sums = {name: records[name].astype(float) for name in SKILL_SUMS.names or ()}
    scores = _scores(sums)
    figures: dict[str, Any] = {}
    for name, estimate in scores.items():
        figures |= named(name, estimate, 100)
    if objective == "win":
        for name, estimate in _shares_of_optimum(sums, setup.games.per_deal).items():
            figures |= named(name, estimate, 100)

    runs = []
    if row.is_group:
        runs = [score_skills(Row(run.name, [run]), setup, objective) for run in row.runs]
    of_members = {f"includes {run.agent}": run.warnings for run in runs}
    absent = [skill for skill in SKILLS if scores[skill] is None]
    return Skills(
        agent=row.name,
        **setup.settings.variant.as_keywords(),
        count_cards=row.count_cards,
        objective=objective,
        deals=len(setup.games.deals),
        deal_range=setup.games.deal_range,
        shuffles=setup.games.shuffles,
        games=row.outcomes.size,
        version=golf_env.__version__,
        **figures,
        forfeits=int(sums["forfeits"].sum()),
        replaced_moves=sum(run.replaced_moves for run in row.runs),
        absent={skill: _why_absent(skill, sums, setup, objective) for skill in absent},
        track=row.track,
        env_steps=row.env_steps,
        checksum=row.checksum,
        prompt_version=row.facts()["prompt_version"],
        warnings=warnings_of(row, setup, is_too_good=False, related=of_members),
        runs=runs,
    )


def _scores(sums: _Sums) -> dict[str, Estimate | None]:
    def share_kept(stake: np.ndarray, loss: np.ndarray) -> Estimate | None:
        return score_interval(stake - loss, stake, floor=-math.inf)

    return {
        "which_card": share_kept(sums["card_stake"], sums["card_loss"]),
        "when_to_stop": share_kept(sums["stop_stake"], sums["stop_loss"]),
        "remembering": score_interval(sums["twin_score"], sums["twin_weight"], floor=-1),
    }


def _shares_of_optimum(sums: _Sums, shuffles: int) -> dict[str, Estimate | None]:
    """Lucky draws can let an agent that never wins give away more than the optimum.

    Its losses are then scaled down to the optimum, so that no share is below 0.
    """
    optimum = sums["optimum"][0]
    if not optimum.any():
        return {}
    losses = {cost: sums[loss] / shuffles for cost, loss in _LOSSES.items()}
    whole_loss = np.sum(list(losses.values()), axis=0)
    excess = max(1.0, whole_loss.mean() / optimum.mean())
    shares = {cost: loss / excess for cost, loss in losses.items()}
    shares["percent_of_optimal"] = optimum - whole_loss / excess
    return {name: ratio_interval(share, optimum) for name, share in shares.items()}


def _why_absent(skill: str, sums: _Sums, setup: Setup, objective: str) -> str:
    if skill == "when_to_stop" and setup.settings.variant.forced_play:
        return "forced play lets no card be held back"
    if skill == "remembering" and setup.games.per_deal == 1:
        return "one order of each stock gives no twins"
    if objective == "win" and not sums["optimum"].any():
        return "none of these layouts can be won"
    return {
        "which_card": "it never played where one card was better than another",
        "when_to_stop": "it met no position in which it was better to hold a card back",
        "remembering": "it met no twins that needed different moves",
    }[skill]
