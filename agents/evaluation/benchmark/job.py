"""A benchmark from end to end: check the request, let the agents play, and score their games."""

import contextlib
import os
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

from golf_agents.evaluation.benchmark.entries import (
    Entry,
    as_rows,
    check_entries,
    curves_of,
    recipes_of,
)
from golf_agents.evaluation.benchmark.rows import Row
from golf_agents.evaluation.benchmark.scoring import Result, Scorer
from golf_agents.evaluation.estimates.all_deals import mean_opening
from golf_agents.evaluation.estimates.optimum import OPTIMUM_DEALS, Optimum
from golf_agents.evaluation.games import BENCHMARK_DEALS, DEFAULT_SHUFFLES, Games, checked_deals
from golf_agents.evaluation.play import play
from golf_agents.evaluation.played import Setup
from golf_agents.jobs.schedule import OnStage
from golf_agents.jobs.workers import Workers
from golf_agents.players.origin import announce
from golf_agents.storage.results_file import CachedResults, ResultsFile, digest
from golf_env.cards import Size
from golf_env.errors import InputError, check_whole
from golf_env.system.memory import check_memory

_MAX_GAMES = 100_000_000  # of all agents together
_MAX_SHUFFLES = 100_000
_BYTES_A_GAME = 16  # for each agent's outcomes
_BYTES_A_DEAL = 48  # for scoring one agent


class Standings(list[Result]):
    """A benchmark's results, with what its tables and figures say of them all."""

    def __init__(
        self, results: list[Result], baseline: Result, setup: Setup, optimum: Optimum | None
    ) -> None:
        super().__init__(results)
        self.baseline = baseline
        self.variant = setup.settings.variant
        self.count_cards = setup.settings.count_cards
        self.games = setup.games
        self.optimum = optimum
        self._own_results = tuple(results)

    def is_one_benchmark(self) -> bool:
        """The list may have been sorted, cut or added to."""
        return bool(self) and set(map(id, self)) <= set(map(id, self._own_results))


def plan_games(
    deals: Iterable[Any] | None, size: Size, vs_optimal: bool, shuffles: int | None
) -> Games:
    orders = DEFAULT_SHUFFLES if vs_optimal else 0
    if shuffles is not None:
        orders = check_whole("shuffles", shuffles, 1, _MAX_SHUFFLES)
    if deals is None:
        deals = OPTIMUM_DEALS if orders else BENCHMARK_DEALS

    def check_count(layouts: int) -> None:
        _check_games(layouts * max(orders, 1))

    return Games(checked_deals(deals, size, check_count), orders, size)


def _check_games(games: int) -> None:
    if games > _MAX_GAMES:
        raise InputError(
            f"that is at least {games:,} games, with the baseline's; the most is {_MAX_GAMES:,}"
        )


def run_benchmark(
    entries: list[Entry],
    baseline: Entry,
    setup: Setup,
    file: ResultsFile | None,
    optimum: Optimum | None,
    workers: Workers,
    progress: OnStage,
) -> tuple[list[Result], Result]:
    """Return the result of each entry, and the baseline's."""

    def rows_of(some: list[Entry], setup: Setup) -> list[Row]:
        return as_rows(some, setup, play(recipes_of(some), setup, workers, file, progress))

    if file:
        file.announce(*(f"{recipe.identity}," for recipe in recipes_of([*entries, baseline])))
    rows = rows_of(entries, setup)
    own_rows = [row for row, entry in zip(rows, entries, strict=True) if entry is baseline]
    # Judging luck costs far more than playing `greedy`, so a baseline with no row goes without.
    (baseline_row,) = own_rows or rows_of([baseline], replace(setup, with_luck=False))

    scorer = Scorer(setup, optimum, baseline_row)
    of_baseline = scorer.score(baseline_row)
    inherited = () if own_rows else of_baseline.warnings
    results = [of_baseline if row is baseline_row else scorer.score(row, inherited) for row in rows]
    for result in results:
        announce(result.agent, result.warnings)

    if isinstance(file, CachedResults) and file.is_usable:
        with contextlib.suppress(OSError):
            file.path.unlink()
    return results, of_baseline


def check_benchmark(entries: list[Entry], baseline: Entry, setup: Setup) -> None:
    """Refuse whatever can be refused before any game is played."""
    has_row = any(entry is baseline for entry in entries)
    everyone = entries if has_row else [*entries, baseline]
    games = setup.games
    counts = [len(entry.members) for entry in everyone]
    _check_games(len(games) * sum(counts))
    outcomes = _BYTES_A_GAME * len(games) * sum(counts)
    check_memory(outcomes + _BYTES_A_DEAL * len(games.deals) * max(counts), "this benchmark")
    check_entries(everyone, setup)
    if setup.with_luck:
        _check_luck(entries, setup)


def _check_luck(entries: list[Entry], setup: Setup) -> None:
    mean_opening(setup.settings.variant)  # It raises an error if the shipped value is stale.
    if curves := curves_of(entries):
        raise InputError(
            f"{curves[0].name} is a finished curve, which keeps no moves for --adjust-luck"
        )
    if not (setup.games.are_consecutive or setup.games.shuffles):
        raise InputError(
            "the luck adjustment is biased on deals that may have been picked by their stocks; "
            "give consecutive deals, or --shuffles (shuffles=)"
        )


def results_file(
    path: str | os.PathLike[str] | None, entries: list[Entry], setup: Setup
) -> ResultsFile | None:
    """With no path, the file is in the cache until the benchmark is done.

    The same request finds the file again, even if agents that are people's own code have changed.
    """
    games = setup.games
    job = {"benchmark": True, "shuffles": games.shuffles, "seed": setup.seed}
    job |= setup.settings.variant.as_stored()
    if not setup.settings.count_cards:
        job["count_cards"] = False
    if path is not None:
        return ResultsFile(Path(path), job)
    identities = [recipe.identity for recipe in recipes_of(entries) if recipe.identity]
    if not identities:
        return None
    deals = repr(games.deals) if isinstance(games.deals, range) else games.digest()
    return CachedResults(f"unfinished-{digest([[job, deals], identities])}.jsonl", job)
