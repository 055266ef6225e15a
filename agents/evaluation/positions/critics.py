"""A critic's error on labelled positions, under any objective."""

import math
from functools import partial
from typing import Any

import numpy as np

from golf_agents.evaluation.benchmark.scoring import named
from golf_agents.evaluation.estimates.intervals import Estimate, clustered_interval
from golf_agents.evaluation.positions.labelled import Labelled
from golf_agents.jobs.workers import Workers
from golf_agents.solvers.hidden.answer_key import as_action_values
from golf_agents.solvers.hidden.many import Sweeps, do_sweeps
from golf_agents.solvers.hidden.run import OnProgress, memory_bound
from golf_agents.solvers.hidden.solve import SCORES, score_groups
from golf_agents.storage.results_file import CachedResults
from golf_env.cards import ACTIONS, FULL, Size
from golf_env.errors import InputError, check_array
from golf_env.rules import CARD_POINTS, WIN_POINTS
from golf_env.variant import Variant

_MEANINGS = {
    "win": "win chances",
    "blend": "returns of the blend reward",
    "activity": "points still to come",
    "strokes": "expected strokes, which are minus that reward's returns,",
}
# Networks overshoot, so a value may miss the range by a little. These are shares of the range.
_ODD = 0.1  # A value that misses by more gets a warning.
_ABSURD = 1  # A value that misses by more is refused.


def checked_values(
    given: Any, labelled: Labelled, objective: str, size: Size
) -> tuple[np.ndarray, list[str]]:
    """Return (n, 8) or (n, 1), and warnings that read on from "the critic"."""
    legal = ~np.isnan(labelled.values)
    count = len(labelled.values)
    values = check_array("the values", given, float)
    if values.shape not in ((count,), (count, 1), legal.shape):
        raise InputError(
            f"the values must have shape {(count, ACTIONS)} or {(count,)}, not {values.shape}"
        )
    values = values.reshape(count, -1)

    is_by_action = values.shape[1] > 1
    counted = legal if is_by_action else np.ones(values.shape, bool)
    most = {
        "win": 1,
        "blend": 2,
        "activity": CARD_POINTS * size.cards + WIN_POINTS,
        "strokes": size.cards,
    }
    beyond = np.where(counted, np.abs(values / most[objective] - 0.5) - 0.5, 0)
    expected = f"{_MEANINGS[objective]} lie between 0 and {most[objective]}"
    advice = "if the critic predicts another reward, give that as the objective"

    wrong = np.argwhere(~(beyond <= _ABSURD))
    if len(wrong):
        row, action = wrong[0]
        which = f"position {row}"
        if is_by_action:
            which += f", for the legal action {action},"
        raise InputError(
            f"the value of {which} is {values[row, action]}, "
            f"but it must be finite, and {expected}; {advice}"
        )

    warnings = []
    if odd := int((beyond > _ODD).sum()):
        warnings.append(f"has {odd:,} values far out of range: {expected}; {advice}")
    return values, warnings


def exact_values(
    labelled: Labelled, objective: str, size: Size, workers: Workers, progress: OnProgress
) -> np.ndarray:
    """Win chances come with the positions. Other values are solved once, and stay in the cache."""
    if objective == "win":
        return labelled.values.astype(float)

    step = 10 if size == FULL else 100
    sweeps = []
    for first in range(0, len(labelled.values), step):
        part = labelled.at(slice(first, first + step))
        work = partial(_solved, part, objective, size)
        sweeps.append(Sweeps(part.checksum(), work, int(memory_bound(part.seen).max())))
    file = CachedResults(f"positions-{size.name}-{objective}.jsonl", {"positions": objective})
    return np.concatenate(list(do_sweeps(sweeps, workers, file, progress)))


def _solved(
    part: Labelled, objective: str, size: Size, threads: int, progress: OnProgress | None
) -> list[list[float]]:
    seen = part.seen
    rows = np.arange(len(part.values))
    variant = Variant(size=size.name)
    scores = score_groups(seen, seen, rows, variant, SCORES[objective], threads, progress)
    legal_scores = np.where(np.isnan(part.values), np.nan, scores)
    return as_action_values(legal_scores, seen, objective).tolist()


def value_figures(
    values: np.ndarray, exact: np.ndarray, layouts: np.ndarray, objective: str
) -> dict[str, Any]:
    """A position's value is that of its best action."""
    if values.shape[1] == 1:
        best_of = np.nanmin if objective == "strokes" else np.nanmax
        exact = best_of(exact, axis=1, keepdims=True)
    rows, actions = np.nonzero(~np.isnan(exact))
    squares = (values - exact)[rows, actions] ** 2
    mean_square = clustered_interval(squares, layouts[rows], 0, max(1.0, squares.max()))
    return named("error", Estimate(*map(math.sqrt, mean_square)))
