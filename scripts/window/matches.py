"""Matches of several games: a nine-hole round, and a race on one deal."""

import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from golf_agents.agent import Agent
from golf_agents.players.playing import play_board, replay, warm_up
from golf_scripts.window.background import in_background
from golf_scripts.window.game import Deal, Game
from golf_scripts.window.wording import player_name

HOLES = 9
PAR = 5
PERSON = "person"  # the opponent who takes a turn at the same window


@dataclass
class Round:
    kind = "round"
    games: list[Game] = field(default_factory=list)

    def strokes(self) -> list[int]:
        return [game.result.board.strokes for game in self.games if game.result]

    @property
    def over(self) -> bool:
        return len(self.games) == HOLES and self.games[-1].over


def against_par(strokes: list[int]) -> str:
    lead = sum(strokes) - PAR * len(strokes)
    if not lead:
        return "level with par"
    side = "over" if lead > 0 else "under"
    return f"{abs(lead)} {side} par"


class Finish(NamedTuple):
    player: str
    cleared: int
    draws: int
    seconds: float
    helped: bool = False

    @classmethod
    def from_game(cls, game: Game) -> "Finish":
        cleared = game.deal.board.strokes - game.board.strokes
        return cls(game.player, cleared, game.draws, game.seconds, bool(game.aids))

    @classmethod
    def from_stored(cls, fields: dict[str, Any]) -> "Finish":
        cleared = int(fields["cleared"])
        draws = int(fields["draws"])
        seconds = float(fields["seconds"])
        return cls(str(fields["player"]), cleared, draws, seconds, bool(fields["helped"]))


@dataclass
class Race:
    kind = "race"
    opponent: str
    games: list[Game] = field(default_factory=list)
    # How an agent finished. The agent's game stays out of sight, since it would show the stock.
    rival: Finish | None = None
    rival_is_ready: bool = True
    _playing: Future[Finish] | None = None

    def let_play(self, make_agent: Callable[[], Agent], deal: Deal) -> None:
        """Set the agent off in the background. Its clock starts once it has compiled."""

        def play() -> Finish:
            agent = make_agent()
            start = deal.board
            warm_up(agent)
            self.rival_is_ready = True

            began = time.perf_counter()
            actions = play_board(agent, self.opponent, start, deal.variant)
            *_, end = replay(start, actions, deal.variant)
            cleared = start.strokes - end.strokes
            draws = len(start.stock) - len(end.stock)
            return Finish(self.opponent, cleared, draws, time.perf_counter() - began)

        self.rival_is_ready = False
        self._playing = in_background(play)

    def rival_has_just_finished(self) -> bool:
        """If an error stopped the agent, this raises that error."""
        if not (self._playing and self._playing.done()):
            return False
        self.rival = self._playing.result()
        self._playing = None
        return True

    @property
    def rival_is_done(self) -> bool:
        return self.opponent == PERSON or self.rival is not None

    @property
    def over(self) -> bool:
        return len(self.finishes()) == 2 and self.games[-1].over

    def finishes(self) -> list[Finish]:
        finishes = [Finish.from_game(game.result) for game in self.games if game.result]
        if self.rival:
            finishes.append(self.rival)
        return finishes


Match = Round | Race


def title_of(game: Game, match: Match | None) -> str:
    caption = game.deal.caption()
    if isinstance(match, Round):
        return f"Hole {len(match.games)} of {HOLES}: {caption}"
    if isinstance(match, Race):
        who = game.player if match.opponent == PERSON else f"Racing {player_name(match.opponent)}"
        return f"{who}: {caption}"
    return caption


def verdict(first: Finish, second: Finish) -> str:
    leads = {
        "clearing more cards": first.cleared - second.cleared,
        "turning fewer stock cards": second.draws - first.draws,
        "finishing faster": round(second.seconds, 1) - round(first.seconds, 1),
    }
    for how, lead in leads.items():
        if lead:
            winner = first if lead > 0 else second
            return f"{player_name(winner.player)} won by {how}."
    return "A dead heat."
