"""Cards, and the sizes of the game. A card is a byte, `suit << 4 | rank`, and 0 is no card."""

from typing import NamedTuple

# These numbers describe the full game. Every size uses them for its observations and actions.
RANKS = 13
COLUMNS = 7
DEPTH = 5
TABLEAU_CARDS = COLUMNS * DEPTH
STOCK_CARDS = 16
DRAW = COLUMNS  # the action that turns the stock
ACTIONS = COLUMNS + 1
RANK_BITS = 15

RANK_LETTERS = "A23456789TJQK"
# Indexed by rank, and written as on a card's corner.
RANK_NAMES = ("", *(letter.replace("T", "10") for letter in RANK_LETTERS))
SUIT_LETTERS = "CSHD"
SUITS = len(SUIT_LETTERS)


def make_card(rank: int, suit: int) -> int:
    return suit << 4 | rank


def rank_of(card: int) -> int:
    return card & RANK_BITS


def suit_of(card: int) -> int:
    return card >> 4


def card_name(card: int) -> str:
    """The two letters that board files use, such as `TH` for the ten of hearts."""
    return RANK_LETTERS[rank_of(card) - 1] + SUIT_LETTERS[suit_of(card)]


DECK = tuple(make_card(rank, suit) for suit in range(SUITS) for rank in range(1, RANKS + 1))


class Size(NamedTuple):
    """A deck of the lowest ranks, dealt whole to the leftmost columns, the waste and the stock."""

    name: str
    ranks: int
    columns: int
    depth: int
    stock: int

    @property
    def cards(self) -> int:
        """How many cards the columns hold at the start."""
        return self.columns * self.depth

    @property
    def env_id(self) -> str:
        return "Golf-v0" if self == FULL else f"Golf{self.name.title()}-v0"


FULL = Size("full", RANKS, COLUMNS, DEPTH, STOCK_CARDS)
_SMALLER = (Size("tiny", 5, 4, 3, 7), Size("small", 6, 4, 4, 7), Size("medium", 9, 6, 4, 11))
SIZES = {size.name: size for size in (*_SMALLER, FULL)}
