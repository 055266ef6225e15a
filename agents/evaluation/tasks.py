"""The one way that agents play for a benchmark or a review: in tasks, each one agent on some games."""

import base64
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

import golf_env
from golf_agents.evaluation.estimates.luck import judge, luck_of
from golf_agents.evaluation.games import Games
from golf_agents.evaluation.player import GAMES_PER_TASK, Player, agent_for
from golf_agents.jobs.memory import PROCESS_BYTES
from golf_agents.jobs.schedule import Item, OnStage
from golf_agents.players.loading.file_watch import Files, merge_files
from golf_agents.players.loading.names import Recipe
from golf_agents.players.playing import OUTCOME, play, warm_up
from golf_agents.storage.results_file import digest
from golf_env.settings import Settings


class Span(NamedTuple):
    player: Player
    start: int
    stop: int


@dataclass(frozen=True)
class Task:
    """Calling it gives the result, in a form that JSON can hold."""

    recipe: Recipe
    name: str
    setup: "Setup"
    part: slice  # of the setup's games
    first_game: int  # of the whole job
    with_luck: bool

    def __call__(self) -> dict[str, Any]:
        rows, settings = self.setup.games.rows()[self.part], self.setup.settings
        agent = agent_for(self.recipe, self.setup.seed, self.first_game)
        warm_up(agent)
        with threadpool_limits(1):
            with self.recipe.running() as files:
                began = time.process_time()
                outcomes, actions = play(agent, self.name, rows, settings)
                seconds = time.process_time() - began
            luck = {"luck": encoded(luck_of(rows, actions, settings.variant))} if self.with_luck else {}
        return luck | {
            "outcomes": encoded(outcomes),
            "seconds": seconds,
            "moves": encoded(actions) if self.setup.keeps_moves else digest(actions.tobytes()),
            "version": golf_env.__version__,
            "files": dict(files),
            "command": self.recipe.token[:8],
        }


@dataclass(frozen=True)
class Setup:
    """What is the same for all of a job's players."""

    settings: Settings
    games: Games
    seed: int
    keeps_moves: bool = False  # whether a result has the int8 (moves, games) actions, or only their digest

    def spans(self, players: list[Player]) -> Iterator[Span]:
        """All players take a block of games in turn, so that it is dealt only once."""
        for block in range(0, len(self.games), GAMES_PER_TASK):
            end = min(block + GAMES_PER_TASK, len(self.games))
            for player in players:
                for start in range(block, end, player.games_per_task):
                    yield Span(player, start, min(start + player.games_per_task, end))

    def item(self, span: Span, with_luck: bool = False) -> Item:
        player, start, stop = span
        first, skipped = divmod(start, self.games.per_deal)
        some = replace(self.games, deals=self.games.deals[first : (stop - 1) // self.games.per_deal + 1])
        key = f"{player.recipe.identity or player.name}, games {start + 1}-{stop}, deals {some.digest()}"
        if with_luck:
            key += f", luck by {judge(self.settings.variant)[1][:16]}"
        recipe = replace(player.recipe, metadata=None, starts=())
        part = slice(skipped, skipped + stop - start)
        task = Task(recipe, player.name, replace(self, games=some), part, start, with_luck)
        return Item(key, task, PROCESS_BYTES + player.memory(some))

    def gather(
        self, players: list[Player], results: Iterable[dict[str, Any]], progress: OnStage
    ) -> Iterator[tuple[Span, dict[str, Any]]]:
        """Pair each span with its item's result. An agent whose files change between two is refused."""
        files: dict[int, Files] = {id(player): {} for player in players}
        done = 0
        for result, span in zip(results, self.spans(players), strict=True):
            merge_files(files[id(span.player)], result.get("files", {}), span.player.name)
            yield span, result
            done += span.stop - span.start
            progress(done / len(self.games) / len(players), span.player.name)


def encoded(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()


def decoded(text: str, kind: Any = OUTCOME) -> np.ndarray:
    return np.frombuffer(base64.b64decode(text, validate=True), kind)
