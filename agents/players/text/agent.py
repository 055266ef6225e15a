"""`TextAgent`: ask a language model for each move, and count the replies that are no legal move."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from golf_agents.agent import FORFEIT, BatchAgent, foreign_code
from golf_agents.players.origin import Origin
from golf_agents.players.text.answers import UNREADABLE, read_move
from golf_agents.players.text.transcript import Transcript, open_replies
from golf_agents.tally import Note, Tally, current_tally
from golf_env.cards import DRAW
from golf_env.drawing.prompt import move_name, prompts_for
from golf_env.errors import InputError, check_whole
from golf_env.masks import checked_mask, checked_positions
from golf_env.observations import Observations, position_keys
from golf_env.rules import MAX_ILLEGAL_STREAK
from golf_env.settings import stated
from golf_env.variant import Variant

_TRIES = 2  # for one move of a game


class TextAgent(BatchAgent):
    """A language model as an agent.

    `ask` takes up to `batch_size` prompts, and returns a reply to each. A reply of None is
    unreadable.

    A forced move is made without asking. In a game, a reply that is unreadable or illegal is asked
    for again once, with the reason. A second such reply forfeits the game: `act` returns an illegal
    action. `counts` has the totals.

    The file `replies` keeps every prompt and reply, and later work reuses them. It needs a `name`,
    which must say which model this is. With no file, the replies go to a new file, which any error
    names. The benchmark tells the agent its rules; in a loop of your own, give it your `env`.

        agent = golf_agents.TextAgent(ask, name="my-model")
        golf_agents.positions("small")[:200].score(agent)
    """

    needs_unseen = True
    games_per_task = 100

    def __init__(
        self,
        ask: Callable[[list[str]], Iterable[str | None]],
        *,
        name: str | None = None,
        replies: str | os.PathLike[str] | None = None,
        batch_size: int = 32,
        env: Any = None,
        rules: str | None = None,
        forced_play: bool | None = None,
        size: str | None = None,
    ) -> None:
        if not callable(ask):
            raise InputError(
                f"ask must be a function from prompts to replies, not {type(ask).__name__}"
            )
        if not isinstance(name, str | None):
            raise InputError(f"the name must be text, not {type(name).__name__}")
        self._ask = ask
        self._batch_size = check_whole("batch_size", batch_size, 1)
        if replies is not None and not name:
            raise InputError(
                "replies= needs a name=, so that one model's replies never stand for another's"
            )

        self.name = name or None
        self._file = open_replies(Path(replies), name) if name and replies else None
        self.golf_origin = Origin(model=name or "")
        self._game = stated(env, rules=rules, forced_play=forced_play, size=size)
        self._own_tally = Tally(Variant(**self._game))
        self.counts: Counter[str] = Counter(replies=0, unreadable=0, illegal=0, forfeits=0)
        self._forfeiting: dict[tuple[int, bytes], int] = {}  # the moves left, by row and position

    def act(self, obs: Mapping[str, Any], mask: Any) -> Any:
        tally = current_tally.get()
        game = tally.variant.as_keywords() if tally else self._game
        seen, legal, _ = checked_positions(obs, mask, game)
        actions = self._answer(seen, legal, tally) if tally else self._answer_the_env(seen, legal)
        return int(actions[0]) if checked_mask(mask).ndim == 1 else actions

    def _answer_the_env(self, seen: Observations, legal: np.ndarray) -> np.ndarray:
        """Answer in the caller's own loop.

        The env ends a forfeited game only after many illegal moves, and those are made without
        asking the model.
        """
        places = list(enumerate(position_keys(*seen).tolist()))
        repeats = np.array([self._forfeiting.get(place, 0) for place in places], int)
        actions = np.full(len(legal), FORFEIT)
        asked = repeats == 0
        tally = Tally(self._own_tally.variant, transcripts=self._own_tally.transcripts)
        with tally.naming_transcripts():
            actions[asked] = self._answer(seen.at(asked), legal[asked], tally)

        # If no action is illegal, a forfeit becomes a draw.
        illegal = np.where(legal.all(axis=1), DRAW, legal.argmin(axis=1))
        actions = np.where(actions == FORFEIT, illegal, actions)
        is_forfeit = legal.any(axis=1) & ~_is_legal(actions, legal)
        left = np.where(asked, MAX_ILLEGAL_STREAK, repeats) - 1
        self._forfeiting = {places[row]: left[row] for row in np.flatnonzero(is_forfeit)}
        return actions

    def _answer(self, seen: Observations, mask: np.ndarray, tally: Tally) -> np.ndarray:
        actions = mask.argmax(axis=1)
        rows = np.flatnonzero(mask.sum(axis=1) > 1)
        first_prompts = prompts_for(seen.at(rows), mask[rows], tally.variant)
        prompts = dict(zip(rows, first_prompts, strict=True))
        notes = [Note()] * len(mask)
        counts: Counter[str] = Counter()
        if self not in tally.transcripts:
            tally.transcripts[self] = Transcript(self.name, self._file)
        transcript = tally.transcripts[self]

        for _ in range(1 if tally.asks_once else _TRIES):
            texts = list(prompts.values())
            replies = transcript.replies(texts, self._checked_ask, self._batch_size)
            for row, reply in zip(prompts, replies, strict=True):
                actions[row] = action = read_move(reply)
                is_illegal = action != UNREADABLE and not mask[row, action]
                notes[row] = Note(reply, notes[row].illegal + is_illegal)
                counts.update(replies=1, unreadable=action == UNREADABLE, illegal=is_illegal)
            rows = rows[~_is_legal(actions[rows], mask[rows])]
            prompts = {row: _again(prompts[row], actions[row]) for row in rows}

        tally.add(seen, notes)
        tally.counts.update(counts)
        if not tally.asks_once:
            actions[rows] = FORFEIT
            counts["forfeits"] = len(rows)
        self.counts.update(counts)
        return actions

    def _checked_ask(self, prompts: list[str]) -> Iterator[str | None]:
        """If a generator fails part-way, this yields the replies that it gave before it raises."""
        who = f"the ask of {self.name}" if self.name else "ask"
        replies: list[Any] = []
        with foreign_code(who):
            given: Any = self._ask(prompts)
            if not isinstance(given, Iterable) or isinstance(given, str | Mapping):
                raise InputError(f"{who} must return a list of replies, not {type(given).__name__}")
            try:
                replies.extend(given)
            except BaseException:
                yield from _as_texts(replies[: len(prompts)], who)
                raise
        if len(replies) != len(prompts):
            raise InputError(f"{who} returned {len(replies):,} replies to {len(prompts):,} prompts")
        yield from _as_texts(replies, who)


def _as_texts(replies: list[Any], who: str) -> Iterator[str | None]:
    for reply in replies:
        if not isinstance(reply, str | None):
            raise InputError(f"{who} must return each reply as text, not as {type(reply).__name__}")
        yield reply


def _is_legal(actions: np.ndarray, mask: np.ndarray) -> np.ndarray:
    return (actions != UNREADABLE) & mask[np.arange(len(mask)), actions]


def _again(prompt: str, action: int) -> str:
    if action == UNREADABLE:
        reason = "could not be read as exactly one move"
    else:
        reason = f'chose "{move_name(action)}", which is not a legal move'
    return f"{prompt}\n\nYour last reply {reason}. Try once more; a second failure loses the game."
