"""The rows of the record: how a game ended or was left, and how a round or a race stood."""

import json
import math
from datetime import UTC, datetime
from typing import NamedTuple

from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.errors import InputError
from golf_env.variant import Variant
from golf_scripts.window.game import AIDS, Deal, Game
from golf_scripts.window.matches import Finish, Match, Race


class Ending(NamedTuple):
    """A row of `endings`.

    A game gets a further row each time that it is left, or ends in another way.
    """

    game: str
    finished: str
    player: str
    title: str
    deal: str | None
    rules: str
    forced_play: bool
    strokes: int
    points: int
    draws: int
    seconds: float
    aids: str
    board: str
    actions: str
    winnable: bool = False  # whether it was dealt as a winnable deal
    unfinished: bool = False  # whether it was left before its end

    @classmethod
    def from_game(cls, game: Game) -> "Ending":
        deal = game.deal
        return cls(
            game=game.id,
            finished=datetime.now(UTC).isoformat(timespec="seconds"),
            player=game.player,
            title=deal.title.encode(errors="replace").decode(),  # a file's name need not be UTF-8
            deal=None if deal.number is None else str(deal.number),
            rules=deal.variant.rules,
            forced_play=deal.variant.forced_play,
            strokes=game.board.strokes,
            points=game.points,
            draws=game.draws,
            seconds=game.seconds,
            aids=" ".join(aid for aid in AIDS if aid in game.aids),
            board=deal.board.to_text(),
            actions="".join(map(str, game.actions)),
            winnable=deal.winnable,
            unfinished=not game.over,
        )

    def checked(self) -> "Ending":
        """Raise a ValueError or a TypeError unless this row can be listed."""
        datetime.fromisoformat(self.finished)
        if not all(map(math.isfinite, (self.strokes, self.points, self.seconds))):
            raise ValueError("a score is not a number")
        return self

    def replayed(self) -> Game:
        try:
            number = None if self.deal is None else int(self.deal)
            variant = Variant(self.rules, bool(self.forced_play))
            board = parse_board(self.board, FULL)
            deal = Deal(self.title, board, variant, number, bool(self.winnable))
            game = Game(deal, self.player, map(int, self.actions), self.seconds)
        except ValueError as error:
            raise InputError(f"The record of this game is damaged: {error}") from None
        game.id = self.game
        game.aids = set(self.aids.split())
        return game


class Standing(NamedTuple):
    """A row of `matches`.

    A row is added whenever a game of the match ends, and when the match is left.
    """

    games: str  # their ids, in order of play. The first also names the match
    opponent: str | None  # None for a round
    results: str  # JSON: the strokes of each hole that is over, or each `Finish` of a race

    @classmethod
    def from_match(cls, match: Match) -> "Standing":
        games = " ".join(game.id for game in match.games)
        if isinstance(match, Race):
            finishes = [finish._asdict() for finish in match.finishes()]
            return cls(games, match.opponent, json.dumps(finishes))
        return cls(games, None, json.dumps(match.strokes()))

    def strokes(self) -> list[int]:
        return [int(strokes) for strokes in json.loads(self.results)]

    def finishes(self) -> list[Finish]:
        return [Finish.from_stored(fields) for fields in json.loads(self.results)]

    def count_results(self) -> int:
        """Raise a ValueError, a TypeError or a LookupError if the results are damaged."""
        return len(self.strokes() if self.opponent is None else self.finishes())
