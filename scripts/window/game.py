"""One person's game: a batch of one, with the history, clock and marks of help that a window adds."""

import math
import time
import uuid
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from golf_env.batch import Batch
from golf_env.boards.board import Board
from golf_env.boards.deals import numbered_deal
from golf_env.cards import ACTIONS, DRAW
from golf_env.errors import InputError
from golf_env.settings import Settings
from golf_env.variant import Variant
from golf_scripts.window.wording import in_words, listed, rule_for, rules_in_words

SECOND_PLAYER = "Player 2"
# The record stores these words.
HINTS, UNDO, PEEK, REPEAT, REVIEW = "hints", "Backup", "peek", "repeat", "review"
AIDS = {
    HINTS: "hints",
    UNDO: "Undo",
    PEEK: "a peek at the stock's order",
    REPEAT: "an earlier game on this deal",
    REVIEW: "a review of the unfinished deal",
}


def help_used(aids: set[str]) -> str:
    used = [words for aid, words in AIDS.items() if aid in aids]
    return f"Helped by {listed(used)}." if used else "Played without help."


class Deal(NamedTuple):
    title: str
    board: Board
    variant: Variant
    number: int | None = None
    winnable: bool = False  # whether it was picked for that

    @classmethod
    def numbered(cls, number: int, variant: Variant) -> "Deal":
        return cls(f"Deal {number}", numbered_deal(number, variant.shape), variant, number)

    def caption(self) -> str:
        return f"{self.title}, {rules_in_words(self.variant)}"


class Game:
    def __init__(
        self, deal: Deal, player: str = "", actions: Iterable[int] = (), seconds: float = 0
    ) -> None:
        """Stored `actions` that are not legal raise an InputError."""
        self.deal, self.player = deal, player
        self.id = uuid.uuid4().hex
        self.undone: list[int] = []
        self.aids: set[str] = set()
        self.first_ending: Game | None = (
            None  # a copy of this game as it first ended, if that was taken back
        )
        self._settings = Settings(deal.variant, "activity", illegal="raise")
        self._seconds, self._has_moved = seconds, False
        self._running_since: float | None = None
        self._replay(actions)

    def _replay(self, actions: Iterable[int]) -> None:
        self._batch = Batch.from_rows(self.deal.board.to_row()[None], self._settings)
        self.actions: list[int] = []
        self.boards = [self.deal.board]  # before each action, and then now
        self.points = 0
        for action in actions:
            self._step(action)

    def _step(self, action: int) -> None:
        if objection := self.objection(action):
            raise InputError(f"move {len(self.actions) + 1} is not allowed: {objection}")
        self.points += int(self._batch.move([action], idle=np.zeros(1, bool)).rewards[0])
        self.actions.append(action)
        self.boards.append(self._batch.board(0))

    def _exact_seconds(self) -> float:
        return self._seconds + (
            0 if self._running_since is None else time.monotonic() - self._running_since
        )

    @property
    def seconds(self) -> float:
        """In whole tenths, so that nothing that shows or stores them rounds up past the table's clock."""
        return math.floor(10 * self._exact_seconds()) / 10

    def run_clock(self, running: bool) -> None:
        """Even when it is let run, the clock waits for a first move and stops at the last."""
        self._seconds = self._exact_seconds()
        self._running_since = (
            time.monotonic() if running and self._has_moved and not self.over else None
        )

    @property
    def has_begun(self) -> bool:
        return bool(self.actions or self.undone)

    @property
    def over(self) -> bool:
        return bool(self._batch.over()[0])

    @property
    def result(self) -> "Game | None":
        """What counts in a round or a race: its first ending, once it has had one."""
        return self.first_ending or (self if self.over else None)

    @property
    def board(self) -> Board:
        return self.boards[-1]

    @property
    def mask(self) -> list[bool]:
        return self._batch.masks()[0].tolist()

    @property
    def draws(self) -> int:
        return self.actions.count(DRAW)

    def objection(self, action: int) -> str | None:
        """Say why the action cannot be taken, if it cannot."""
        if self.over:
            return "the game is over"
        if action not in range(ACTIONS):
            return "there is no such pile"
        if self.mask[action]:
            return None
        why = in_words(self._batch.why_illegal(0, action))
        misfit = action != DRAW and self.board.columns[action]
        return f"{why}. {rule_for(self.board.waste, self.deal.variant)}" if misfit else why

    def move(self, action: int) -> None:
        self._step(action)
        self.undone = self.undone[:-1] if self.undone[-1:] == [action] else []
        self._has_moved = True
        self.run_clock(True)

    def back_up(self, moves: int = 1) -> None:
        if self.over and not self.first_ending:
            self.first_ending = Game(self.deal, self.player, self.actions, self.seconds)
            self.first_ending.aids = set(self.aids)
        kept = len(self.actions) - moves
        self.undone += reversed(self.actions[kept:])
        self._replay(self.actions[:kept])
        self._has_moved = True
        self.run_clock(True)
