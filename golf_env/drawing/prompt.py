"""`describe`: a position in words for a language model, with the rules and the answer's form."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from golf_env.cards import DRAW, RANK_NAMES, RANKS
from golf_env.masks import checked_mask, checked_positions
from golf_env.observations import Observations
from golf_env.settings import stated
from golf_env.variant import Variant

PROMPT_VERSION = 4  # scores depend on every word below, and on how replies are read

_RULES = """\
You are playing Golf Solitaire. Choose the move that gives the best chance of winning.

Rules:
- You win by removing every card from the columns. You lose if cards remain there and no move \
is legal.
- Suits do not matter. The ranks, in order, are A 2 3 4 5 6 7 8 9 10 J Q K.
- A move either plays a column's exposed card or draws from the stock. That card becomes the \
waste card.
- Playing a card exposes the next one in its column.
- A card can be played only if it is one rank above or below the waste card, except at the ends: \
on a waste A you can play {on_ace}, and on a waste K you can play {on_king}.
- {drawing}
- The stock is in a random order that you cannot see, and is never refilled.

Each column is listed from its exposed card to its deepest. A column that is not listed is empty.
"""
# A reply that only repeats this text gives no answer, since its last "Answer:" names no move.
ANSWER_FORM = (
    'End your reply with one line: either "Answer: draw" or "Answer: column N", '
    "where N is the number of the column."
)


def describe(
    obs: Mapping[str, Any],
    mask: Any,
    *,
    env: Any = None,
    rules: str | None = None,
    forced_play: bool | None = None,
    size: str | None = None,
) -> Any:
    """Return the prompt for a position.

    The prompt gives the rules, the cards, the legal moves and the form of the answer.

    This takes what `act` takes, with `unseen`, and returns a list for a batch. People count columns
    from 1, so "column 3" is action 2.

        print(golf_env.describe(obs, info["action_mask"], env=env))
    """
    game = stated(env, rules=rules, forced_play=forced_play, size=size)
    seen, legal, variant = checked_positions(obs, mask, game)
    prompts = prompts_for(seen, legal, variant)
    return prompts if checked_mask(mask).ndim == 2 else prompts[0]


def prompts_for(seen: Observations, legal: np.ndarray, variant: Variant) -> list[str]:
    """The words are the same on every size."""
    adjacency = Variant(variant.rules).adjacency
    if variant.forced_play:
        when = "only when no card can be played"
    else:
        when = "even when a card can be played"
    rules = _RULES.format(
        on_ace=_playable(adjacency[1]),
        on_king=_playable(adjacency[RANKS]),
        drawing=f"You may draw {when}.",
    )
    return [rules + _position(seen.at(row), mask) for row, mask in enumerate(legal)]


def move_name(action: int) -> str:
    return "draw" if action == DRAW else f"column {action + 1}"


def legal_moves(mask: np.ndarray) -> str:
    names = [move_name(action) for action in np.flatnonzero(mask).tolist()]
    return f"Legal moves: {', '.join(names) or 'none'}"


def _playable(bits: int) -> str:
    names = [f"a {RANK_NAMES[rank]}" for rank in range(RANKS, 0, -1) if bits >> rank & 1]
    return ("only " + " or ".join(names)).replace("a A", "an A") if names else "nothing"


def _position(seen: Observations, mask: np.ndarray) -> str:
    lines = []
    for number, column in enumerate(seen.tableau.tolist(), 1):
        if cards := [RANK_NAMES[rank] for rank in column if rank]:
            lines.append(f"Column {number}: " + ", ".join([f"{cards[0]} (exposed)", *cards[1:]]))
    stock = ", ".join(np.repeat(RANK_NAMES[1:], seen.unseen)) or "none"
    lines += [
        f"Waste card: {RANK_NAMES[seen.waste]}",
        f"Cards left in the stock ({seen.stock}), "
        f"sorted by rank and not in the order of drawing: {stock}",
        legal_moves(mask),
        "",
        ANSWER_FORM if mask.any() else "The game is over.",
    ]
    return "\n".join(lines)
