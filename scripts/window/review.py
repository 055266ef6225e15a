"""A game's exact win chances, split into what the player gave away and what the draws did."""

from collections.abc import Callable
from dataclasses import dataclass

from golf_agents.evaluation.review.one_game import Verdict, review_game
from golf_agents.jobs.workers import usable_cores
from golf_env.cards import DRAW, card_name
from golf_scripts.window.game import Game
from golf_scripts.window.wording import chance, count, in_words, move_in_words


@dataclass(frozen=True)
class GameReview:
    """Moves are counted from the game's start. Those before `first` did not fit in memory."""

    verdicts: list[Verdict]
    final: float  # the win chance after the last move: 0 or 1, unless the game was left
    first: int = 0
    shortage: str = ""

    @property
    def moves(self) -> range:
        return range(self.first, self.first + len(self.verdicts))

    def verdict(self, move: int) -> Verdict:
        return self.verdicts[move - self.first]

    def before(self, move: int) -> float:
        """The win chance before a move, or at the end."""
        return self.verdict(move).value if move in self.moves else self.final

    def loss(self, move: int) -> float:
        return self.verdict(move).given_away

    def luck(self, move: int) -> float:
        """What the card that was drawn was worth, beyond what could be expected."""
        if self.verdict(move).action != DRAW:
            return 0.0
        expected = self.before(move) - self.loss(move)
        return self.before(move + 1) - expected

    def mistakes(self) -> list[int]:
        return [move for move in self.moves if self.loss(move)]

    def account(self) -> dict[str, str]:
        """Four figures that add up: the first figure and the two changes make the last."""
        start = f"move {self.first + 1}" if self.first else "the deal"
        mistakes = count(len(self.mistakes()), "mistake")
        given_away = sum(map(self.loss, self.moves))
        luck = sum(map(self.luck, self.moves))
        return {
            f"Win chance at {start}": f"{self.before(self.first):.2%}",
            f"Your {mistakes}": _signed(-given_away),
            "Luck of the draws": _signed(luck),
            "Win chance at the end": f"{self.final:.2%}",
        }

    def comment(self, move: int) -> str:
        if move < self.first:
            return (
                f"Memory is short, so the review begins at move {self.first + 1}: {self.shortage}."
            )
        if move not in self.moves:
            return "The game went no further."

        verdict = self.verdict(move)
        board = verdict.board
        before = self.before(move)
        chosen = move_in_words(board, verdict.action)
        text = f"Win chance {chance(before, 2)}. You chose to {chosen}"
        if verdict.given_away:
            better = move_in_words(board, verdict.best_action)
            text += f", which gave away {chance(verdict.given_away, 2)}.\nBetter: {better}."
        elif before:
            text += ". No move was better."
        else:
            text += ". No order of the stock wins from here."

        if verdict.action == DRAW and before:
            drawn = in_words(card_name(board.stock[0]))
            text += f"\nYou drew {drawn}: luck of {_signed(self.luck(move))}."
        return text


def _signed(change: float) -> str:
    return f"{change:+z.2%}".replace("-", "−")


def review_of(game: Game, progress: Callable[[float], None]) -> GameReview:
    """Review the game from as early a move as memory allows.

    Each draw about halves the memory that the rest of the game needs.
    """
    # Judging one more move gives the win chance at which an unfinished game was left.
    further = [] if game.over else [game.mask.index(True)]
    after_draws = [move for move, action in enumerate(game.actions[:-1], 1) if action == DRAW]
    jobs = max(usable_cores() - 1, 1)  # One core is left for the window.

    shortage = ""
    for first in (0, *after_draws):
        progress(0)
        board = game.boards[first]
        actions = game.actions[first:] + further
        try:
            verdicts = review_game(board, actions, game.deal.variant, "win", jobs, progress)
        except MemoryError as error:
            shortage = shortage or str(error) or "the system refused it"
        else:
            final = verdicts.pop().value if further else float(not game.board.strokes)
            return GameReview(verdicts, final, first, shortage)
    raise MemoryError(f"There is too little memory for a review: {shortage}. Close other programs.")
