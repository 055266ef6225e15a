"""Time the solvers, and the labelling of whole games, for `golf speed`."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import psutil

from golf_agents.evaluation.games import Games
from golf_agents.evaluation.values.moves import Moves
from golf_agents.players.baselines import ChainAgent
from golf_agents.players.playing import play_games
from golf_agents.solvers.hidden.answer_key import action_values
from golf_agents.solvers.hidden.solve import solve_hidden
from golf_agents.solvers.known.solve import solve
from golf_env.settings import Settings
from golf_env.system.memory import free_memory
from golf_env.variant import Variant

_LABELLED_GAMES = {"small": 300, "medium": 60}


class SolverPace(NamedTuple):
    solver: str
    deals: int
    seconds_per_deal: float
    peak_mb: int  # of the whole process


@contextlib.contextmanager
def _memory_samples() -> Iterator[list[int]]:
    process = psutil.Process()
    done = threading.Event()
    samples = [process.memory_info().rss]

    def watch() -> None:
        while not done.wait(0.02):
            samples.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield samples
    finally:
        done.set()


def _labellers(size: str, deals: int) -> tuple[Callable[[], object], Callable[[], object]]:
    """Return two ways to label one of `chain`'s games on each deal.

    The first labels whole games, and the second goes position by position.
    """
    variant = Variant(size=size)
    rows = Games(range(1, deals + 1), 0, variant.shape).rows()
    actions = play_games(ChainAgent(variant), "chain", rows, Settings(variant))[1]
    moves = Moves.replayed(rows, actions, variant)
    obs = moves.seen.as_dict()
    game = variant.as_keywords()
    as_games = partial(action_values, obs, moves.masks, moves.games, **game)
    one_by_one = partial(solve_hidden, obs, **game)
    return as_games, one_by_one


def _each(solver: Callable[[int], object], deals: int) -> None:
    for deal in range(1, deals + 1):
        solver(deal)


def time_solvers(known: int, hidden: int, progress: Callable[[float], None]) -> list[SolverPace]:
    small = "Talon: 2C 9D\nFoundations: 5H\n6S 3S\n:\n:\n:\n:\n:\n:"
    unseen = partial(solve_hidden, max_memory=free_memory())
    solvers: list[tuple[str, int, Callable[[Any], object]]] = [
        ("stock known", known, solve),
        ("stock hidden, win", hidden, unseen),
        ("stock hidden, strokes", hidden, partial(unseen, objective="strokes")),
    ]

    works: list[tuple[str, int, Callable[[], object]]] = []
    for name, deals, solver in solvers:
        if deals:
            # This loads the compiled code. With `max_memory`, a small board and a full deal
            # use the same code.
            solver(small)
            works.append((name, deals, partial(_each, solver, deals)))
    if hidden:
        works.append(("a whole game, action_values", hidden, _labellers("full", hidden)[0]))
        for size, deals in _LABELLED_GAMES.items():
            as_games, one_by_one = _labellers(size, deals)
            works.append((f"a whole {size} game, action_values", deals, as_games))
            works.append((f"a whole {size} game, solve_hidden", deals, one_by_one))

    paces = []
    for name, deals, work in works:
        with _memory_samples() as samples:
            began = time.perf_counter()
            work()
            seconds = time.perf_counter() - began
        paces.append(SolverPace(name, deals, seconds / deals, max(samples) // 10**6))
        progress(len(paces) / len(works))
    return paces
