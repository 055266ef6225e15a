"""Solving as the items of a job, with results in the form that `golf solve --json` prints."""

from dataclasses import dataclass
from functools import partial
from typing import Any

from golf_agents.jobs.schedule import Item
from golf_agents.jobs.workers import PROCESS_BYTES
from golf_agents.solvers.hidden.run import OnProgress, memory_bound
from golf_agents.solvers.hidden.solve import solve_hidden
from golf_agents.solvers.known.solve import solve
from golf_agents.storage.results_file import CachedResults, digest
from golf_env.boards.board import Board
from golf_env.boards.sources import to_board
from golf_env.cards import FULL
from golf_env.variant import Variant

_QUICK_PER_TASK = 250


def result_key(source: int | Board) -> str:
    """The name of a position's result in a results file."""
    return f"deal {source}" if isinstance(source, int) else f"board {digest(source.key_text())}"


@dataclass(frozen=True)
class SolveJob:
    """What is asked of each position.

    `objective` is None with the stock known, because that solve answers both objectives.
    """

    variant: Variant
    objective: str | None

    @property
    def per_task(self) -> int:
        """Positions that take milliseconds go to a worker many at a time."""
        return 1 if self.objective and self.variant.shape == FULL else _QUICK_PER_TASK

    @property
    def file_name(self) -> str:
        return f"optimal-{self.variant.key}-{self.objective or 'stock-known'}.jsonl"

    def cache(self) -> CachedResults:
        """Exact values never go stale, so they stay in the cache."""
        return CachedResults(self.file_name, self.as_job())

    def as_job(self) -> dict[str, Any]:
        kind = "stock hidden" if self.objective else "stock known"
        return {"solve": kind, **self.variant.as_stored(), "objective": self.objective}

    def item(
        self, source: int | Board, threads: int = 1, progress: OnProgress | None = None
    ) -> Item:
        memory = PROCESS_BYTES
        if self.objective:
            memory += memory_bound(to_board(source, self.variant.shape).observe())
        return Item(result_key(source), partial(self._answer, source, threads, progress), memory)

    def _answer(
        self, source: int | Board, threads: int, progress: OnProgress | None
    ) -> dict[str, Any]:
        game = self.variant.as_keywords()
        if self.objective is None:
            known = solve(source, **game)
            return vars(known) | {"actions": list(known.actions)}
        hidden = solve_hidden(
            source, objective=self.objective, jobs=threads, progress=progress, **game
        )
        return {"value": hidden.value, "action_values": list(hidden.action_values)}
