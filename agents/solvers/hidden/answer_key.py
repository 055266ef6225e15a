"""`action_values`: the exact value of every action in a batch of positions.

It takes one sweep for each game.
"""

from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from golf_agents.jobs.progress import LIBRARY_DELAY, progress_bar
from golf_agents.jobs.schedule import open_workers
from golf_agents.jobs.workers import MAX_JOBS
from golf_agents.solvers.hidden.many import SMALL_BYTES, SMALL_PER_TASK, Sweeps, do_sweeps
from golf_agents.solvers.hidden.run import memory_bound
from golf_agents.solvers.hidden.same_game import first_rows
from golf_agents.solvers.hidden.solve import SCORES, as_value, score_groups
from golf_env.cards import TABLEAU_CARDS
from golf_env.errors import check_choice, check_whole
from golf_env.masks import checked_mask, checked_positions
from golf_env.observations import Observations
from golf_env.rules import CARD_POINTS
from golf_env.settings import stated
from golf_env.system.memory import check_memory
from golf_env.variant import Variant

_BYTES_A_ROW = 1000  # at the peak, while the ids are checked


class _Game(NamedTuple):
    start: int  # the row of its earliest position
    rows: list[int]
    memory: int


def action_values(
    obs: Mapping[str, Any],
    mask: Any,
    games: Any = None,
    objective: str = "win",
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
    jobs: int = 1,
) -> np.ndarray:
    """Return each action's value under perfect play from there, with the stock hidden.

    The values are floats in the mask's shape. An illegal action gets NaN, and in a finished game
    all actions are illegal.

    It takes what `act` takes, with `unseen`. Rows with the same id in `games` are positions of one
    game, in any order, and cost one sweep. `objective` names one of the env's rewards, and a value
    is the expected sum of that reward from the action on. The exception is "strokes", whose values
    are expected strokes: minus that sum, so that less is better.

        values = golf_agents.action_values(obs, info["action_mask"], objective="blend", env=env)
    """
    game = stated(env, rules=rules, forced_play=forced_play, size=size)
    shape = checked_mask(mask).shape
    check_choice("objective", objective, SCORES)
    check_whole("jobs", jobs, 1, MAX_JOBS)
    check_memory(_BYTES_A_ROW * int(np.prod(shape[:-1])), "labelling these positions")
    seen, legal, variant = checked_positions(obs, mask, game)

    firsts = first_rows(seen, games, shape[:-1])
    unfinished = np.flatnonzero(legal.any(axis=1))
    batches = _batches(_games(seen, firsts, unfinished))
    sweeps = [_sweeps(batch, seen, variant, objective) for batch in batches]

    scores = np.full(legal.shape, np.nan)
    with open_workers(jobs) as workers, progress_bar("solving", LIBRARY_DELAY) as update:
        for batch, found in zip(batches, do_sweeps(sweeps, workers, None, update), strict=True):
            scores[_rows_of(batch)] = found
    return as_action_values(np.where(legal, scores, np.nan), seen, objective).reshape(shape)


def _games(seen: Observations, firsts: np.ndarray, rows: np.ndarray) -> list[_Game]:
    rows_by_start: dict[int, list[int]] = defaultdict(list)
    for row, start in zip(rows.tolist(), firsts[rows].tolist(), strict=True):
        rows_by_start[start].append(row)
    starts = seen.at(np.array(list(rows_by_start), int))
    memory = memory_bound(starts).tolist()
    return list(map(_Game, rows_by_start, rows_by_start.values(), memory))


def _batches(games: list[_Game]) -> list[list[_Game]]:
    """The largest game goes first, so that a shortage of memory shows before any work is spent."""
    games = sorted(games, key=lambda game: game.memory, reverse=True)
    large = [[game] for game in games if game.memory >= SMALL_BYTES]
    small = games[len(large) :]
    return large + [small[n : n + SMALL_PER_TASK] for n in range(0, len(small), SMALL_PER_TASK)]


def _rows_of(batch: list[_Game]) -> list[int]:
    return [row for game in batch for row in game.rows]


def _sweeps(batch: list[_Game], seen: Observations, variant: Variant, objective: str) -> Sweeps:
    starts = seen.at(np.array([game.start for game in batch]))
    positions = seen.at(np.array(_rows_of(batch)))
    groups = np.repeat(np.arange(len(batch)), [len(game.rows) for game in batch])
    work = partial(score_groups, starts, positions, groups, variant, SCORES[objective])
    return Sweeps(str(batch[0].start), work, batch[0].memory)


def as_action_values(scores: np.ndarray, seen: Observations, objective: str) -> np.ndarray:
    if objective == "activity":  # the cards that have gone were paid for when they went
        gone = TABLEAU_CARDS - np.count_nonzero(seen.tableau, axis=(1, 2))
        return CARD_POINTS * np.maximum(scores - gone[:, None], 0)
    return scores if objective == "blend" else as_value(scores, objective)
