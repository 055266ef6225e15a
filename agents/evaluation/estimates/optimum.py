"""The exact hidden-stock values of deals: shipped for some, solved and cached for the rest."""

import sys
import time
from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from golf_agents.data import DATA
from golf_agents.jobs.schedule import OnStage, do_job
from golf_agents.jobs.workers import Workers
from golf_agents.solvers.hidden.solve import OBJECTIVES, solve_hidden
from golf_agents.solvers.position import future_size
from golf_agents.solvers.solve_job import SolveJob, result_key
from golf_agents.storage.results_file import read_results
from golf_env.boards.board import Board
from golf_env.boards.sources import to_board
from golf_env.errors import printable
from golf_env.variant import Variant

OPTIMUM_DEALS = range(1, 201)  # both objectives ship for these, under standard rules
_FEW_SOLVES = 20
_TRIAL_STOCK = 11

Deals = Sequence[int | Board]


class Optimum(NamedTuple):
    """For each deal: the best win chance, and the fewest expected strokes.

    Each of the two objectives has its own best play.
    """

    win: np.ndarray
    strokes: np.ndarray | None


def shipped_deals(job: SolveJob) -> range:
    return range(1, len(read_results(DATA / job.file_name, job.as_job())) + 1)


class ExactDeals:
    """One objective's values for some deals.

    A value may ship, be in the cache, or still be missing.
    """

    def __init__(self, job: SolveJob, deals: Deals) -> None:
        self.job = job
        self._deals = deals
        self._known = read_results(DATA / job.file_name, job.as_job())
        self.all_ship = not self.missing()
        self.file = None if self.all_ship else job.cache()
        if self.file:
            self._known |= self.file.earlier

    def missing(self) -> list[int | Board]:
        return [deal for deal in self._deals if result_key(deal) not in self._known]

    def solve(self, workers: Workers) -> Iterator[None]:
        """Yield after each deal."""
        if missing := self.missing():
            results = do_job(map(self.job.item, missing), workers, self.file, self.job.per_task)
            for result, deal in zip(results, missing, strict=True):
                self._known[result_key(deal)] = result
                yield None

    def values(self) -> np.ndarray:
        return np.array([self._known[result_key(deal)]["value"] for deal in self._deals])


def solve_missing(wanted: list[ExactDeals], workers: Workers, progress: OnStage) -> None:
    solves = [deal for each in wanted for deal in each.missing()]
    if solves:
        seconds = _estimate_seconds(solves, wanted[0].job.variant)
        files = [each.file for each in wanted if each.file and each.file.is_usable]
        kept = f" They stay in {printable(files[0].path.parent)}." if files else ""
        count = f"{len(solves):,} exact value{'s' if len(solves) > 1 else ''}"
        time = _duration(seconds / min(workers.cores, len(solves)))
        print(f"Solving {count} first: about {time}.{kept}", file=sys.stderr)

    solving = chain.from_iterable(each.solve(workers) for each in wanted)
    for done, _ in enumerate(solving, 1):
        progress(done / len(solves), "solving")


def find_optimum(
    deals: Deals, variant: Variant, solve_strokes: bool, workers: Workers, progress: OnStage
) -> Optimum:
    """If every win chance ships, a long wait for the strokes is taken only with `solve_strokes`."""
    win, strokes = (ExactDeals(SolveJob(variant, goal), deals) for goal in OBJECTIVES)
    if win.all_ship and not solve_strokes and len(strokes.missing()) > _FEW_SOLVES:
        print(
            f"Strokes above optimal are left out: they need {len(strokes.missing()):,} solves, "
            "which --solve-strokes (solve_strokes=True) would make.",
            file=sys.stderr,
        )
        return Optimum(win.values(), None)
    solve_missing([win, strokes], workers, progress)
    return Optimum(win.values(), strokes.values())


def _estimate_seconds(deals: Deals, variant: Variant) -> float:
    """Time a few of the deals with a shorter stock, and scale by the sizes of their futures."""

    def size(board: Board) -> int:
        position = board.observe()
        return future_size(position.tableau, position.unseen)

    boards = [to_board(deal, variant.shape) for deal in deals[:100]]
    trials = [Board(board.columns, board.waste, board.stock[:_TRIAL_STOCK]) for board in boards[:3]]
    solve_hidden(Board(boards[0].columns, boards[0].waste, ()))  # loads the compiled code

    began = time.perf_counter()
    for trial in trials:
        solve_hidden(trial, objective="strokes", **variant.as_keywords())
    pace = (time.perf_counter() - began) / sum(map(size, trials))
    return pace * float(np.mean([size(board) for board in boards])) * len(deals)


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.0f} seconds" if seconds >= 1.5 else "a second"
    return f"{seconds / 60:.0f} minutes" if seconds < 7200 else f"{seconds / 3600:.1f} hours"
