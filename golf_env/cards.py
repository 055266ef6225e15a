"""Cards, and the sizes of the table. A card is a byte, `suit << 4 | rank`, and 0 is no card."""

RANKS = 13
COLUMNS = 7
DEPTH = 5
TABLEAU_CARDS = COLUMNS * DEPTH
STOCK_CARDS = 16
DRAW = COLUMNS  # the action that turns the stock
ACTIONS = COLUMNS + 1
RANK_BITS = 15

RANK_LETTERS = "A23456789TJQK"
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
