"""The benchmark: every agent plays the same deals. This checks what is asked, and `job` plays it."""

import os
import warnings
from collections.abc import Iterable
from typing import Any

from golf_agents.evaluation.benchmark.entries import Entry
from golf_agents.evaluation.benchmark.job import BenchmarkJob
from golf_agents.evaluation.benchmark.scoring import Result
from golf_agents.evaluation.estimates import optimum
from golf_agents.evaluation.estimates.all_deals import mean_opening
from golf_agents.evaluation.games import DEFAULT_SHUFFLES, Games, checked_deals
from golf_agents.evaluation.player import name_of, named_agents
from golf_agents.evaluation.tasks import Setup
from golf_agents.jobs.memory import check_memory
from golf_agents.jobs.schedule import open_workers
from golf_agents.players.loading.names import FAST_AGENTS
from golf_env.errors import InputError, check_whole
from golf_env.settings import Settings
from golf_env.variant import Variant

DEFAULT_DEALS = range(1, 10_001)
_MAX_GAMES = 100_000_000  # of all agents together
_MAX_SHUFFLES = 100_000
_BYTES_A_GAME, _BYTES_A_DEAL = 16, 48  # for each agent's outcomes; and for scoring one of them


def benchmark(
    agents: Any = FAST_AGENTS,
    *,
    rules: str = "standard",
    forced_play: bool = False,
    count_cards: bool = True,
    deals: Iterable[Any] | None = None,
    seed: int = 0,
    baseline: Any = None,
    vs_optimal: bool = False,
    shuffles: int | None = None,
    solve_strokes: bool = False,
    adjust_luck: bool = False,
    jobs: int = 1,
    ray: str | None = None,
) -> list[Result]:
    """Play the agents on the same deals, and return their figures in order.

    An agent is anything that `load` takes, an object with `act`, or a Stable-Baselines3 model. A mapping
    gives them names, and a list in it is a group, whose intervals also count how its members differ.
    `baseline`, which all are compared with, is one of those names or another agent; by default, `greedy`.

    `deals` holds numbers, board texts or paths, and is 1 to 10,000 by default. With `vs_optimal` it is 1 to
    200, each is played under `shuffles` orders of its stock, and the optimum is those layouts' own.
    `adjust_luck` adds a win rate with a narrower interval, and `count_cards=False` withholds `unseen`.
    """
    settings = Settings(Variant(rules, forced_play), count_cards=count_cards)
    games = plan_games(deals, vs_optimal, shuffles)
    job = prepare(named_agents(agents), settings, games, seed, baseline, adjust_luck, solve_strokes)
    with open_workers(jobs, ray) as workers:
        return job.play(workers, job.file_until_done()).results


def plan_games(deals: Iterable[Any] | None, vs_optimal: bool, shuffles: int | None) -> Games:
    if shuffles is not None and not vs_optimal:
        raise InputError("shuffles are only for a benchmark against the optimum (--vs-optimal)")
    shuffles = DEFAULT_SHUFFLES if shuffles is None else check_whole("shuffles", shuffles, 1, _MAX_SHUFFLES)
    if deals is None:
        deals = optimum.DEFAULT_DEALS if vs_optimal else DEFAULT_DEALS
    return Games(checked_deals(deals), shuffles if vs_optimal else 0)


def prepare(
    agents: list[tuple[str, Any]],
    settings: Settings,
    games: Games,
    seed: int = 0,
    baseline: Any = None,
    adjust_luck: bool = False,
    solve_strokes: bool = False,
) -> BenchmarkJob:
    seed = check_whole("seed", seed, 0)
    entries = [Entry.enter(name, agent, settings, seed) for name, agent in agents]
    if not entries:
        raise InputError("there are no agents to benchmark")
    greedy = next((e for e in entries if not e.is_group and e.members[0].recipe.identity == "greedy"), None)
    greedy = greedy or Entry.enter("greedy", "greedy", settings, seed)
    against = greedy if baseline is None else _baseline(baseline, agents, entries, settings, seed)
    job = BenchmarkJob(entries, against, greedy, Setup(settings, games, seed), adjust_luck, solve_strokes)
    players = job.players()
    if len(games) * len(players) > _MAX_GAMES:
        raise InputError(
            f"that is {len(games) * len(players):,} games with the baseline's, and the most is {_MAX_GAMES:,}"
        )
    largest = max(len(entry.members) for entry in entries)
    check_memory(
        _BYTES_A_GAME * len(games) * len(players) + _BYTES_A_DEAL * len(games.deals) * largest,
        "this benchmark",
    )
    for player in players:
        player.warn_of_flaws(games)
    if adjust_luck:
        mean_opening(settings.variant)  # refuses a stale one before any game is played
        if not (games.are_consecutive or games.shuffles):
            warnings.warn(
                "luck adjustment is biased if these deals were picked by their stocks, as winnable ones are",
                stacklevel=2,
            )
    return job


def _baseline(
    given: Any, agents: list[tuple[str, Any]], entries: list[Entry], settings: Settings, seed: int
) -> Entry:
    name = name_of(given)
    found = [entry for entry, (_, agent) in zip(entries, agents, strict=True) if agent is given]
    if isinstance(given, str | os.PathLike):
        found = [entry for entry in entries if entry.name == name] or found
    if len({repr([member.likeness() for member in entry.members]) for entry in found}) > 1:
        raise InputError(f"the baseline {name!r} is the name of more than one agent")
    if found:
        return found[0]
    try:
        return Entry.enter(name, given, settings, seed)
    except InputError as error:
        names = ", ".join(entry.name for entry in entries)
        raise InputError(f"the baseline is none of {names}, and {error}") from None
