"""`TextAgent`: prompt a language model for each move, and count the replies that are no legal move."""

import contextlib
import copy
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any

import numpy as np

from golf_agents.agent import BatchAgent, foreign_code
from golf_agents.players.text.answers import UNREADABLE, read_move
from golf_agents.players.text.replies import Ask, Replies, keeping_replies, replies_of
from golf_env.cards import DRAW
from golf_env.drawing.prompt import PROMPT_VERSION, move_name, prompts_for
from golf_env.errors import InputError, check_whole
from golf_env.masks import checked_positions
from golf_env.observations import Observations, position_keys
from golf_env.rules import MAX_ILLEGAL_STREAK
from golf_env.variant import Variant

_KEPT = "its earlier replies are kept, so run the same work again to go on"


class TextAgent(BatchAgent):
    """A language model as an agent. `ask` takes up to `batch_size` prompts, and returns a reply to each.

    A forced move is made without asking. In a game, a reply that is unreadable or illegal is asked for again
    once, with the reason, and a second forfeits: `act` returns an illegal action. `counts` has the totals.

    If work stops, the same work goes on from the replies that it had: in this process, or with a `name`,
    which must say which model it is, in any. The benchmark tells the agent its rules; in a loop of your own,
    give them here.

        golf_agents.positions("small")[:200].score(golf_agents.TextAgent(ask, name="my-model"))
    """

    needs_unseen = True
    repeats_itself = True  # so that a forfeit is played out with no more asking
    games_per_task = 100
    variant: Variant

    def __init__(
        self,
        ask: Ask,
        *,
        name: str | None = None,
        batch_size: int = 32,
        rules: str = "standard",
        forced_play: bool = False,
        size: str = "full",
    ) -> None:
        if not callable(ask):
            raise InputError(f"ask must be a function from prompts to replies, not {type(ask).__name__}")
        if not isinstance(name, str | None):
            raise InputError(f"the name must be text, not {type(name).__name__}")
        self._ask, self._batch_size = ask, check_whole("batch_size", batch_size, 1)
        self._owner = ask if isinstance(ask, Hashable) else self
        self.name = self.identity = name  # a factory fills in an identity that is missing
        self.variant = Variant(rules, forced_play, size)
        self.counts: Counter[str] = Counter(replies=0, unreadable=0, illegal=0, forfeits=0)
        self._forfeiting: dict[tuple[int, bytes], int] = {}  # the moves left, by row and position

    def act(self, obs: Mapping[str, Any], mask: Any) -> Any:
        """The env ends a forfeited game only after many illegal moves, and those are made without asking."""
        seen, legal = checked_positions(obs, mask, self.variant)
        places = list(enumerate(position_keys(*seen).tolist()))
        repeats = np.array([self._forfeiting.get(place, 0) for place in places], int)
        actions, asked = legal.argmin(axis=1), repeats == 0
        actions[asked], _ = self.answer_in_games(seen.at(asked), legal[asked])
        is_forfeit = legal.any(axis=1) & ~_is_legal(actions, legal)
        left = np.where(asked, MAX_ILLEGAL_STREAK, repeats) - 1
        self._forfeiting = {places[row]: left[row] for row in np.flatnonzero(is_forfeit)}
        return int(actions[0]) if np.ndim(mask) == 1 else actions

    def under(self, variant: Variant) -> "TextAgent":
        other = copy.copy(self)
        other.variant = variant
        return other

    @keeping_replies()
    def answer_in_games(self, seen: Observations, mask: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's action, which is illegal if it forfeits, and its count of illegal replies."""
        actions, rows = mask.argmax(axis=1), np.flatnonzero(mask.sum(axis=1) > 1)
        prompts = dict(zip(rows, prompts_for(seen.at(rows), mask[rows], self.variant), strict=True))
        illegal = np.zeros(len(mask), np.uint16)
        for _ in ("ask", "ask again"):
            actions[rows] = self._moves([prompts[row] for row in rows], mask[rows])
            rows = rows[~_is_legal(actions[rows], mask[rows])]
            illegal[rows] += actions[rows] != UNREADABLE
            prompts = {row: _again(prompts[row], actions[row]) for row in rows}
        can_forfeit = ~mask[rows].all(axis=1)  # only an illegal action can, and all eight may be legal
        actions[rows] = np.where(can_forfeit, mask[rows].argmin(axis=1), DRAW)
        self.counts["forfeits"] += int(can_forfeit.sum())
        return actions, illegal

    @keeping_replies()
    def answer_once(self, seen: Observations, mask: np.ndarray) -> np.ndarray:
        """Return what its first replies say, which may be illegal or UNREADABLE."""
        return self._moves(prompts_for(seen, mask, self.variant), mask)

    @keeping_replies()
    def drop_replies(self) -> None:
        """Those so far are no longer needed, since what came of them is stored."""
        self._replies().drop_used()

    def _replies(self) -> Replies:
        return replies_of(self.identity or self._owner, self.identity)

    def _moves(self, prompts: list[str], mask: np.ndarray) -> np.ndarray:
        replies = self._replies().get(prompts, self._checked_ask, self._batch_size, self.name or "the model")
        actions = np.array([read_move(reply) for reply in replies], np.int64)
        unreadable, wrong = int(np.sum(actions == UNREADABLE)), int(np.sum(~_is_legal(actions, mask)))
        self.counts.update(replies=len(replies), unreadable=unreadable, illegal=wrong - unreadable)
        return actions

    def _checked_ask(self, prompts: list[str]) -> list[str]:
        count, who = len(prompts), f"the ask of {self.name}" if self.name else "ask"
        try:
            with foreign_code(who):
                given: Any = self._ask(prompts)
                if not isinstance(given, Iterable) or isinstance(given, str | Mapping):
                    raise InputError(f"{who} must return a list of replies, not {type(given).__name__}")
                replies = list(given)
            if len(replies) != count:
                raise InputError(f"{who} returned {len(replies):,} replies to {count:,} prompts")
            if wrong := [reply for reply in replies if not isinstance(reply, str)]:
                raise InputError(f"{who} must return each reply as text, not as {type(wrong[0]).__name__}")
        except InputError as error:
            lasting = "" if self.identity else " (in this process; with a name=, in any)"
            raise InputError(f"{error}; {_KEPT}{lasting}") from error.__cause__
        return replies


@contextlib.contextmanager
def counting_replies(agent: object) -> Iterator[Counter[str]]:
    """Yield what the block will have added to the agent's `counts`: nothing, unless it is a `TextAgent`."""
    counts = agent.counts if isinstance(agent, TextAgent) else Counter()
    before, added = counts.copy(), Counter[str]()
    yield added
    added.update(counts - before)


def prompt_version_of(agent: object) -> int | None:
    return PROMPT_VERSION if isinstance(agent, TextAgent) else None


def _is_legal(actions: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return (actions != UNREADABLE) & mask[np.arange(len(mask)), actions]


def _again(prompt: str, action: int) -> str:
    if action == UNREADABLE:
        reason = "could not be read as exactly one move"
    else:
        reason = f'chose "{move_name(action)}", which is not a legal move'
    return f"{prompt}\n\nYour last reply {reason}. Try once more; a second failure loses the game."
