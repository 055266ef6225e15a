"""Golf in plain Python, sharing no code with the project.

It is what the kernel and the solvers are held to.
"""

import functools
import json
import math
from pathlib import Path

from hypothesis import strategies as st

RULES = ("standard", "microsoft", "wrap")
LETTERS = "A23456789TJQK"
CARDS = [letter + suit for letter in LETTERS for suit in "CSHD"]
# Each smaller size's id, ranks, columns, their depth, and stock.
SMALLER = {
    "tiny": ("GolfTiny-v0", 5, 4, 3, 7),
    "small": ("GolfSmall-v0", 6, 4, 4, 7),
    "medium": ("GolfMedium-v0", 9, 6, 4, 11),
}
DATA = Path(__file__).parent / "data"


def reference(name):
    return [json.loads(line) for line in (DATA / name).read_text().splitlines()]


def rank(card):
    return LETTERS.index(card[0]) + 1


def plays(card_rank, waste_rank, rules):
    if rules == "microsoft" and waste_rank == 13:
        return False
    gap = abs(card_rank - waste_rank)
    return gap == 1 or (rules == "wrap" and gap == 12)


def board_text(stock, waste, columns):
    columns = [*columns, *[[]] * (7 - len(columns))]
    return f"Talon: {' '.join(stock)}\nFoundations: {waste}\n" + "".join(
        f": {' '.join(c)}\n" for c in columns
    )


@st.composite
def boards(draw, tallest=5, most_stock=16):
    """Observations cut from a deck.

    The deck has all ranks or, to make runs common, only those around the King.
    """
    letters = draw(st.sampled_from([LETTERS, "TJQKA23"]))
    deck = [card for card in CARDS if card[0] in letters]
    draw(st.randoms(use_true_random=True)).shuffle(deck)
    waste, piles = deck.pop(), []
    for most in (most_stock, *[tallest] * 7):
        piles.append([deck.pop() for _ in range(min(most - draw(st.integers(0, most)), len(deck)))])
    return board_text(piles[0], waste, piles[1:])


class PlainGolf:
    def __init__(self, text, rules="standard", forced_play=False, reward="strokes", illegal=None):
        talon, foundations, *columns = text.splitlines()
        self.stock, self.waste = talon.split()[1:], foundations.split()[1]
        self.columns = [line.lstrip(":").split() for line in columns]
        self.rules, self.forced_play, self.reward = rules, forced_play, reward
        self.illegal, self.illegal_run = illegal, 0

    def strokes(self):
        return sum(map(len, self.columns))

    def legal(self):
        if not self.strokes() or self.illegal_run == 100:
            return []
        moves = [
            n
            for n, c in enumerate(self.columns)
            if c and plays(rank(c[-1]), rank(self.waste), self.rules)
        ]
        return moves + [7] * bool(self.stock and not (self.forced_play and moves))

    def mask(self):
        return [int(action in self.legal() or not self.legal()) for action in range(8)]

    def observation(self):
        return {
            "tableau": [
                r for c in self.columns for r in [*map(rank, reversed(c)), 0, 0, 0, 0, 0][:5]
            ],
            "waste": rank(self.waste),
            "stock": len(self.stock),
            "unseen": [sum(card[0] == letter for card in self.stock) for letter in LETTERS],
        }

    def step(self, action):
        if self.illegal == "first" and action not in self.legal():
            action = self.legal()[0]
        if action not in self.legal():
            self.illegal_run += 1
            paid = -1
        else:
            self.illegal_run = 0
            self.waste = self.stock.pop(0) if action == 7 else self.columns[action].pop()
            paid = 10 if self.reward == "activity" and action != 7 else 0
        if not self.legal():
            won = not self.strokes()
            final = {"strokes": -self.strokes(), "activity": 100 * won, "win": int(won)}
            paid += final.get(self.reward, won + math.exp(-self.strokes() / 6))
        return paid

    def solve(self, objective, sees_stock):
        """Return the best value, and the value after each action, by recursion over every line."""
        best = min if objective == "strokes" else max
        points = 10 if objective == "activity" else 0
        playable = [
            {card for card in range(1, 14) if plays(card, waste, self.rules)} for waste in range(14)
        ]

        @functools.cache
        def values(columns, waste, stock):
            after = [None] * 8
            for n, column in enumerate(columns):
                if column and column[-1] in playable[waste]:
                    rest = (*columns[:n], column[:-1], *columns[n + 1 :])
                    after[n] = points + values(rest, column[-1], stock)[0]
            if stock and any(columns) and not (self.forced_play and after != [None] * 8):
                possible, total = stock[:1] if sees_stock else stock, 0
                for drawn in set(possible):
                    i = stock.index(drawn)
                    total += (
                        possible.count(drawn)
                        * values(columns, drawn, stock[:i] + stock[i + 1 :])[0]
                    )
                after[7] = total / len(possible)
            if moves := [value for value in after if value is not None]:
                return best(moves), tuple(after)
            left = sum(map(len, columns))
            won = float(left == 0)
            finals = {
                "win": won,
                "strokes": left,
                "activity": 100 * won,
                "blend": won + math.exp(-left / 6),
            }
            return finals[objective], tuple(after)

        stock = [rank(card) for card in self.stock]
        columns = tuple(tuple(map(rank, column)) for column in self.columns)
        value, after = values(
            columns, rank(self.waste), tuple(stock if sees_stock else sorted(stock))
        )
        values.cache_clear()
        return value, list(after)


def plain(value):
    """Turn arrays, however nested, into lists that `==` can compare."""
    if isinstance(value, dict):
        return {key: plain(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return plain(value.tolist()) if hasattr(value, "tolist") else value
