"""How an agent reports more than its moves, even from inside another agent."""

import contextlib
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from golf_env.batch import Batch
from golf_env.errors import InputError
from golf_env.observations import Observations, position_keys
from golf_env.variant import Variant


class Note(NamedTuple):
    """What an agent says of one move."""

    reply: str | None = None  # its last reply, if it is a language model
    illegal: int = 0  # the illegal moves that it tried and took back


@dataclass
class Tally:
    """A task hands this to its agent through `current_tally`."""

    variant: Variant
    asks_once: bool = False  # whether the agent gets one move in each position, and no second try
    # Each language model's transcript of the whole work.
    transcripts: dict[Any, Any] = field(default_factory=dict)
    counts: Counter[str] = field(default_factory=Counter)
    # With `asks_once`, the reply in each position.
    replies: list[str | None] = field(default_factory=list)
    # The loaded agents that were asked for a move, by their `id`.
    loaded_players: dict[int, Any] = field(default_factory=dict)
    _notes: defaultdict[bytes, list[Note]] = field(default_factory=lambda: defaultdict(list))

    def add(self, seen: Observations, notes: list[Note]) -> None:
        for key, note in zip(_keys(seen), notes, strict=True):
            self._notes[key].append(note)

    def take(self, batch: Batch, asked: np.ndarray) -> list[Note]:
        """Return each asked game's note.

        The notes are found by position, since a wrapper may reorder the rows.
        """
        if not self._notes:
            return []
        notes = self._notes
        self._notes = defaultdict(list)
        return [notes[key].pop(0) if notes[key] else Note() for key in _keys(batch.seen(asked))]

    @contextlib.contextmanager
    def naming_transcripts(self) -> Iterator[None]:
        """Tell, in any error, how to go on from the replies that were paid for."""
        try:
            yield
        except InputError as error:
            advice = filter(None, map(str, self.transcripts.values()))
            error.args = ("; ".join([str(error), *advice]),)
            raise


current_tally: ContextVar[Tally | None] = ContextVar("tally", default=None)


def _keys(seen: Observations) -> list[bytes]:
    return position_keys(seen.tableau, seen.waste, seen.stock).tolist()
