"""One person's game: a batch of one, and the window's history, clock and marks of help."""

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
HINTS = "hints"
UNDO = "Backup"
PEEK = "peek"
REPEAT = "repeat"
REVIEW = "review"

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
    winnable: bool = False  # whether the deal was picked because it can be won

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
        self.deal = deal
        self.player = player
        self.id = uuid.uuid4().hex
        self.undone: list[int] = []
        self.aids: set[str] = set()
        # A copy of this game as it first ended, if that ending was taken back.
        self.first_ending: Game | None = None
        self._settings = Settings(deal.variant, "activity", illegal="raise")
        self._seconds = seconds
        self._has_moved = False
        self._running_since: float | None = None
        self._replay(actions)

    def _replay(self, actions: Iterable[int]) -> None:
        self._batch = Batch.from_rows(self.deal.board.to_row()[None], self._settings)
        self.actions: list[int] = []
        self.boards = [self.deal.board]  # the board before each action, and then the present board
        self.points = 0
        for action in actions:
            self._step(action)

    def _step(self, action: int) -> None:
        if objection := self.objection(action):
            raise InputError(f"move {len(self.actions) + 1} is not allowed: {objection}")
        outcome = self._batch.move([action], idle=np.zeros(1, bool))
        self.points += int(outcome.rewards[0])
        self.actions.append(action)
        self.boards.append(self._batch.board(0))

    def _exact_seconds(self) -> float:
        if self._running_since is None:
            return self._seconds
        return self._seconds + (time.monotonic() - self._running_since)

    @property
    def seconds(self) -> float:
        """The time played, in whole tenths of a second.

        So nothing that shows or stores the time rounds it up past the table's clock.
        """
        return math.floor(10 * self._exact_seconds()) / 10

    def run_clock(self, running: bool) -> None:
        """Start or stop the clock. It never runs before a first move, or after the last move."""
        self._seconds = self._exact_seconds()
        if running and self._has_moved and not self.over:
            self._running_since = time.monotonic()
        else:
            self._running_since = None

    @property
    def has_begun(self) -> bool:
        return bool(self.actions or self.undone)

    @property
    def over(self) -> bool:
        return bool(self._batch.over()[0])

    @property
    def result(self) -> "Game | None":
        """What counts in a round or a race: the game's first ending, once it has had one."""
        if self.first_ending:
            return self.first_ending
        return self if self.over else None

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
        if action == DRAW or not self.board.columns[action]:
            return why
        return f"{why}. {rule_for(self.board.waste, self.deal.variant)}"

    def move(self, action: int) -> None:
        self._step(action)
        is_redo = self.undone[-1:] == [action]
        self.undone = self.undone[:-1] if is_redo else []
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
