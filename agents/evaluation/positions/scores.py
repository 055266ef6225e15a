"""An agent's score on labelled positions, and a critic's. Intervals are 95%, and sample layouts."""

import json
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from golf_agents.evaluation.benchmark.scoring import Interval, named
from golf_agents.evaluation.estimates.intervals import clustered_interval
from golf_agents.evaluation.positions.labelled import Labelled
from golf_agents.players.text.answers import read_move_leniently
from golf_env.cards import DRAW, Size
from golf_env.errors import InputError

STAGES = ("early", "middle", "late")
# In these three decisions, the best moves include every playable card, some of them, or none.
DECISIONS = ("any card", "which card", "draw")


@dataclass(frozen=True, kw_only=True)
class Scored:
    """What any score was measured on."""

    size: str
    source: str  # such as "test set v1"
    positions: int
    layouts: int
    positions_checksum: str
    version: str

    def as_dict(self) -> dict[str, Any]:
        """Every figure, ready for JSON. What it has for each position is left out."""
        figures = {part.name: getattr(self, part.name) for part in fields(self) if part.compare}
        return json.loads(json.dumps(figures))


@dataclass(frozen=True, kw_only=True)
class Score(Scored):
    agent: str
    accuracy: float  # the share of positions in which it picks a best move
    accuracy_interval: Interval
    given_away: float  # of win chance, in a position
    given_away_interval: Interval
    illegal: float  # as shares of the positions
    unreadable: float
    replaced_moves: int  # the illegal moves for which the first legal move was scored
    by_stage: dict[str, dict[str, Any]]
    by_decision: dict[str, dict[str, Any]]
    # These are on the same positions. `greedy` copies the first legal move, and reads no card.
    greedy_accuracy: float
    greedy_given_away: float
    # This is for a language model, with its replies read by the lenient rule.
    lenient_accuracy: float | None
    lenient_accuracy_interval: Interval | None
    count_cards: bool
    prompt_version: int | None  # for a language model
    checksum: str | None
    warnings: tuple[str, ...]  # each reads on from the agent's name
    actions: np.ndarray = field(compare=False)  # (n,), and -1 for a reply that cannot be read
    # A language model has a reply for each position.
    replies: list[str | None] | None = field(compare=False)
    _labelled: Labelled = field(compare=False)

    def versus(self, other: "Score") -> "Gain":
        """Return this score less the other, paired by position.

        Both scores must be of the same positions.
        """
        if not isinstance(other, Score) or other.positions_checksum != self.positions_checksum:
            raise InputError("versus needs another agent's score on the very same positions")
        own = _marks(self._labelled, self.actions)
        others = _marks(self._labelled, other.actions)
        gains = {
            name: clustered_interval(own[name] - others[name], self._labelled.layouts, -1, 1)
            for name in own
        }
        inherited = [f"is compared with {other.agent}, which {each}" for each in other.warnings]
        figures = named("accuracy", gains["accuracy"]) | named("given_away", gains["given_away"])
        return Gain(
            agent=self.agent, baseline=other.agent, **figures, warnings=(*self.warnings, *inherited)
        )

    def __repr__(self) -> str:
        low, high = self.accuracy_interval
        accuracy = f"{self.accuracy:.1%} ({low:.1%}, {high:.1%})"
        best = f"a best move in {accuracy} of {self.positions:,} positions"
        warned = ", with warnings" if self.warnings else ""
        greedy = f" (greedy: {self.greedy_accuracy:.1%})" if self.prompt_version else ""
        loss = f"{self.given_away:.4f} given away"
        return f"<Score of {self.agent!r}: {best}{greedy}, {loss}{warned}>"


@dataclass(frozen=True, kw_only=True)
class Gain:
    """One score less another.

    A better agent has an `accuracy` above zero, and a `given_away` below zero.
    """

    agent: str
    baseline: str
    accuracy: float
    accuracy_interval: Interval
    given_away: float
    given_away_interval: Interval
    warnings: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ValueScore(Scored):
    objective: str
    error: float  # the root mean square
    error_interval: Interval
    warnings: tuple[str, ...]

    def __repr__(self) -> str:
        low, high = self.error_interval
        error = f"{self.error:.4f} ({low:.4f}, {high:.4f})"
        return f"<Error of {error} on {self.positions:,} positions>"


def move_losses(values: np.ndarray, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return what each action gives away, and whether it is legal.

    An action that is not legal gives away everything.
    """
    chosen = np.where(actions >= 0, values[np.arange(len(values)), actions], np.nan).astype(float)
    return np.nanmax(values, axis=1) - np.nan_to_num(chosen), ~np.isnan(chosen)


def stage_stocks(size: Size) -> dict[str, list[int]]:
    """Return, for each stage, the most and the fewest cards that are left to draw.

    The stages are thirds of the stock.
    """
    thirds = np.array_split(np.arange(size.stock + 1), len(STAGES))[::-1]
    return {
        stage: [int(third[-1]), int(third[0])] for stage, third in zip(STAGES, thirds, strict=True)
    }


def _marks(labelled: Labelled, actions: np.ndarray) -> dict[str, np.ndarray]:
    """For each position: whether the action is a best move, and what it gives away."""
    losses, is_legal = move_losses(labelled.values, actions)
    return {"accuracy": (is_legal & (losses == 0)).astype(float), "given_away": losses}


def _figures(labelled: Labelled, actions: np.ndarray) -> dict[str, Any]:
    figures: dict[str, Any] = {}
    for name, marks in _marks(labelled, actions).items():
        figures |= named(name, clustered_interval(marks, labelled.layouts, 0, 1))
    return figures


def _groups(
    labelled: Labelled, actions: np.ndarray, rows: dict[str, np.ndarray]
) -> dict[str, dict[str, Any]]:
    groups: dict[str, dict[str, Any]] = {}
    for name, own in rows.items():
        if own.any():
            groups[name] = {"positions": int(own.sum())} | _figures(labelled.at(own), actions[own])
    return groups


def _decisions(values: np.ndarray) -> dict[str, np.ndarray]:
    is_best = (values == np.nanmax(values, axis=1, keepdims=True))[:, :DRAW]
    plays = ~np.isnan(values[:, :DRAW])
    every = (is_best == plays).all(axis=1)
    some = is_best.any(axis=1)
    return dict(zip(DECISIONS, (every, some & ~every, ~some), strict=True))


def move_figures(labelled: Labelled, actions: np.ndarray, size: Size) -> dict[str, Any]:
    stocks = stage_stocks(size)
    left = labelled.seen.stock
    stages = {stage: (fewest <= left) & (left <= most) for stage, (most, fewest) in stocks.items()}
    by_stage = _groups(labelled, actions, stages)

    masks = ~np.isnan(labelled.values)
    greedy = _marks(labelled, masks.argmax(axis=1))
    return _figures(labelled, actions) | {
        "unreadable": float(np.mean(actions < 0)),
        "by_stage": {stage: {"stock": stocks[stage]} | own for stage, own in by_stage.items()},
        "by_decision": _groups(labelled, actions, _decisions(labelled.values)),
        "greedy_accuracy": float(greedy["accuracy"].mean()),
        "greedy_given_away": float(greedy["given_away"].mean()),
    }


def reply_figures(
    labelled: Labelled, actions: np.ndarray, replies: list[str | None]
) -> dict[str, Any]:
    """Only replies that the strict rule could not read are read again."""
    if all(reply is None for reply in replies):
        return dict.fromkeys(("replies", "lenient_accuracy", "lenient_accuracy_interval"))
    pairs = zip(actions, replies, strict=True)
    lenient = [
        read_move_leniently(reply or "") if action < 0 else action for action, reply in pairs
    ]
    marks = _marks(labelled, np.array(lenient))
    accuracy = clustered_interval(marks["accuracy"], labelled.layouts, 0, 1)
    return {"replies": replies} | named("lenient_accuracy", accuracy)
