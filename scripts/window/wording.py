"""Cards, moves and figures in a player's words."""

import re
from collections.abc import Collection

from golf_env.boards.board import Board
from golf_env.cards import DRAW, RANK_LETTERS, RANKS, card_name, rank_of
from golf_env.variant import Variant

_RANK_WORDS = {"A": "Ace", "T": "10", "J": "Jack", "Q": "Queen", "K": "King"}
_SUIT_WORDS = {"C": "clubs", "S": "spades", "H": "hearts", "D": "diamonds"}
_RULES_WORDS = {"microsoft": "strict", "wrap": "wraparound"}
_OPPONENT_WORDS = {
    "random": "Novice",
    "greedy": "Beginner",
    "chain": "Amateur",
    "ppo": "Professional",
    "expert": "Expert",
    "person": "A second person",
}


def in_words(text: str) -> str:
    """Spell out the env's short names."""

    def card_in_words(card: re.Match[str]) -> str:
        rank, suit = card.groups()
        return f"the {_RANK_WORDS.get(rank, rank)} of {_SUIT_WORDS[suit]}"

    text = text.replace("forced_play", "Forced play")
    return re.sub(r"\b([2-9ATJQK])([CSHD])\b", card_in_words, text)


def rules_name(rules: str) -> str:
    return _RULES_WORDS.get(rules, rules)


def rules_in_words(variant: Variant) -> str:
    return str(variant).replace(variant.rules, rules_name(variant.rules), 1)


def player_name(name: str) -> str:
    """The name to show. A built-in opponent has a title, and any other player keeps its name."""
    return _OPPONENT_WORDS.get(name, name)


def _a_rank(rank: int) -> str:
    letter = RANK_LETTERS[rank - 1]
    article = "an" if letter in "A8" else "a"
    return f"{article} {_RANK_WORDS.get(letter, letter)}"


def rule_for(waste: int, variant: Variant) -> str:
    """Say what plays on this card of the waste."""
    rank = rank_of(waste)
    playable = int(variant.adjacency[rank])
    ranks = " or ".join(_a_rank(other) for other in range(1, RANKS + 1) if playable >> other & 1)
    what_plays = f"only {ranks}" if ranks else "nothing"
    rule = f"{what_plays} plays on {_a_rank(rank)}"
    if rank in (1, RANKS):
        return f"Under {rules_name(variant.rules)} rules, {rule}"
    return f"O{rule[1:]}"  # Something plays on every middle rank, so the rule begins with "only".


def move_in_words(board: Board, action: int) -> str:
    if action == DRAW:
        return "turn the stock"
    return f"play {in_words(card_name(board.columns[action][-1]))} from column {action + 1}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(things: Collection[str]) -> str:
    *first, last = things
    return f"{', '.join(first)} and {last}" if first else last


def brief(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"…{text[1 - limit :]}"


def clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"


def chance(value: float, digits: int) -> str:
    """A percentage that never rounds a live chance to nothing, or a doubt to certainty."""
    step = 10.0 ** -(digits + 2)
    if 0 < value < step / 2:
        return f"under {step:.{digits}%}"
    if 1 - step / 2 < value < 1 - 1e-6:
        return f"over {1 - step:.{digits}%}"
    return f"{value:.{digits}%}"


def cause_of(error: Exception) -> str:
    """The system's reason, without its error number."""
    if isinstance(error, OSError) and error.strerror:
        return error.strerror.lower()
    return str(error)
