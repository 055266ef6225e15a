"""Solve exactly with the stock's order unknown: a position, or many of one layout."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from golf_agents.solvers.hidden.run import OnProgress, run_sweep
from golf_env.boards.sources import Source, to_board
from golf_env.cards import TABLEAU_CARDS
from golf_env.errors import InputError, check_choice, check_whole
from golf_env.masks import game_of
from golf_env.model.chain_ends import ChainEnds
from golf_env.model.chains import pack_taken
from golf_env.observations import Observations, batch_shape
from golf_env.rules import BLEND_STROKES, CARD_POINTS, WIN_POINTS
from golf_env.settings import stated
from golf_env.variant import Variant

OBJECTIVES = ("win", "strokes")  # of a solve or a review; `action_values` takes all of SCORES
# The score of ending with each number of strokes. The sweep wants scores that are never negative.
_STROKES = np.arange(TABLEAU_CARDS + 1.0)
SCORES = {
    "win": 1.0 * (_STROKES == 0),
    "strokes": TABLEAU_CARDS - _STROKES,
    "activity": TABLEAU_CARDS - _STROKES + WIN_POINTS / CARD_POINTS * (_STROKES == 0),  # in cards
    "blend": (_STROKES == 0) + np.exp(-_STROKES / BLEND_STROKES),
}
TIE = 1 - 2e-6  # two solves of one position can differ in their last digit


@dataclass(frozen=True)
class HiddenSolution:
    """With the stock's order unknown, the best win chance, or the fewest expected strokes."""

    objective: str
    value: float
    # The value after each of the eight actions, or None if the action is illegal.
    action_values: tuple[float | None, ...]


@overload
def solve_hidden(position: Source, **options: Any) -> HiddenSolution: ...
@overload
def solve_hidden(
    position: Mapping[str, Any], **options: Any
) -> HiddenSolution | list[HiddenSolution]: ...
def solve_hidden(  # type: ignore[misc]
    position: Source | Mapping[str, Any],
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
    objective: str = "win",
    jobs: int = 1,
    max_memory: int | None = None,
    progress: OnProgress | None = None,
) -> HiddenSolution | list[HiddenSolution]:
    """Solve a deal's number, board text, a board file's `Path`, or an observation with `unseen`.

    The stock's order is ignored. A batch of observations gets a list of solutions.
    `jobs` threads share the work. If that needs more than `max_memory` bytes (by default, what is
    free), a `MemoryError` says so, and no more is taken. `progress` hears the share that is done.

        golf_agents.solve_hidden(1, size="small").action_values
    """
    game = stated(env, rules=rules, forced_play=forced_play, size=size)
    check_choice("objective", objective, OBJECTIVES)
    check_whole("jobs", jobs, 1)
    if isinstance(position, Mapping):
        batch = Observations.checked(position)
        variant = game_of(batch, game)
    else:
        variant = Variant(**game)
        batch = to_board(position, variant.shape).observe().at(None)

    solutions: list[HiddenSolution] = []
    for index in range(len(batch.waste)):
        seen = batch.at([index])
        ends = ChainEnds.find(seen.tableau, seen.waste, variant)
        within = _progress_within(progress, index, len(batch.waste))
        scores = score_ends(
            seen.at(0), variant, SCORES[objective], ends.nodes, jobs, max_memory, within
        )
        by_action = ends.best_by_action(seen, scores)[0]
        action_values = tuple(
            rounded_value(score, objective) if score >= 0 else None for score in by_action
        )
        value = rounded_value(scores.max(), objective)
        solutions.append(HiddenSolution(objective, value, action_values))
    return solutions if isinstance(position, Mapping) and batch_shape(position) else solutions[0]


def _progress_within(progress: OnProgress | None, done: int, sweeps: int) -> OnProgress | None:
    """Return what hears one sweep's progress, and tells `progress` the share of all the sweeps."""
    if not progress:
        return None
    return lambda share: progress((done + share) / sweeps)


def as_value(scores: Any, objective: str) -> Any:
    """Turn the sweep's scores into win chances or expected strokes."""
    if objective == "win":
        return np.minimum(scores, 1.0)
    return np.maximum(TABLEAU_CARDS - scores, 0.0)


def rounded_value(score: float, objective: str) -> float:
    """Return a score's value, rounded to the six digits that the sweep's floats hold."""
    value = float(as_value(score, objective))
    return float(f"{value:.6g}") if objective == "win" else round(value, 5)


def score_ends(
    seen: Observations,
    variant: Variant,
    scores: np.ndarray,
    ends: np.ndarray,
    jobs: int = 1,
    max_memory: int | None = None,
    progress: OnProgress | None = None,
) -> np.ndarray:
    """Return the expected score of each of one position's chain ends.

    The score supposes the best play from that end.
    """
    unseen = seen.unseen[None].repeat(len(ends), axis=0)
    return run_sweep(seen, variant, scores, ends, unseen, jobs, max_memory, progress)


def score_groups(
    starts: Observations,
    later: Observations,
    groups: np.ndarray,
    variant: Variant,
    scores: np.ndarray,
    jobs: int = 1,
    progress: OnProgress | None = None,
) -> np.ndarray:
    """Return (n, 8): each action's score, or -inf if it is illegal. Each start takes one sweep.

    `groups` has the index of each later position's start, and never falls. A position holds only
    cards of its start, but no line of play need lead to it. An exception from `progress` stops the
    sweep.
    """
    gone = starts.heights()[groups] - later.heights()
    if (gone < 0).any() or (later.unseen > starts.unseen[groups]).any():
        raise InputError("each position must hold only cards that the start holds")

    ends = ChainEnds.find(later.tableau, later.waste, variant)
    taken = ends.nodes + pack_taken(gone)[ends.position]
    unseen = later.unseen[ends.position]
    edges = np.searchsorted(groups[ends.position], np.arange(len(starts.waste) + 1)).tolist()

    answers: list[np.ndarray] = []
    for index in range(len(starts.waste)):
        start = starts.at(index)
        own = slice(edges[index], edges[index + 1])
        within = _progress_within(progress, index, len(starts.waste))
        answer = run_sweep(start, variant, scores, taken[own], unseen[own], jobs, None, within)
        answers.append(answer)
    return ends.best_by_action(later, np.concatenate(answers))
