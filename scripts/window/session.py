"""What the window's commands do to its games, apart from how any of it looks."""

import random
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from golf_agents import Agent, load, winnable_deals
from golf_agents.players.baselines import GreedyAgent
from golf_agents.players.loading.meanings import BUILT_IN, NAMES
from golf_agents.players.playing import warm_up
from golf_env.cards import DRAW
from golf_env.errors import InputError
from golf_env.variant import Variant
from golf_scripts.window import coach
from golf_scripts.window.background import in_background
from golf_scripts.window.game import REPEAT, REVIEW, SECOND_PLAYER, UNDO, Deal, Game
from golf_scripts.window.matches import PERSON, Match, Race, Round
from golf_scripts.window.saved.record import Record
from golf_scripts.window.saved.unfinished import Saved, Unfinished
from golf_scripts.window.wording import rules_in_words

_RANDOM_DEALS = 1_000_000


def random_deal(variant: Variant, winnable: bool) -> Deal:
    numbers = iter(lambda: random.randint(1, _RANDOM_DEALS), None)  # It never ends.
    number = next(winnable_deals(numbers, **variant.as_keywords()) if winnable else numbers)
    return Deal.numbered(number, variant)._replace(winnable=winnable)


class Session:
    """The game on the table, and what the window has to say about it.

    The window reads the attributes each frame. It clears `notices` and `result_due` once it has
    shown them.
    """

    def __init__(self, folder: Path) -> None:
        # numba compiles for one thread at a time. Without this warm-up, a first move would wait
        # for an agent that is compiling.
        warm_up(GreedyAgent())

        self.notices: list[str] = []
        self._told: set[str] = set()
        self.record = Record(folder, self._tell_once)
        self.unfinished = Unfinished(folder, self._tell_once)
        self.preferences = self.record.preferences()

        self.game = Game(Deal.numbered(1, self.variant))  # until one is started or resumed
        self.match: Match | None = None
        self.message = ""
        self.advice: coach.Advice | None = None
        self.result_due = False
        self.dealing = False  # whether the work in the background is to find a deal
        # The work in the background, and the function that will use its outcome.
        self._work: tuple[Future[Any], Callable[[Any], None]] | None = None

    def _tell_once(self, notice: str) -> None:
        if notice not in self._told:
            self._told.add(notice)
            self.notices.append(notice)

    def prefer(self, **changes: Any) -> None:
        self.preferences = replace(self.preferences, **changes)
        for name, value in changes.items():
            self.record.remember(name, value)

    def change_rules(self, **changes: Any) -> None:
        """A deal that nobody has begun takes the new rules at once."""
        self.prefer(**changes)
        if self.same_deal() == self.game.deal:
            return
        if self.match:
            self.message = f"This {self.kind} keeps its rules. The new ones begin after it."
        elif self.game.has_begun:
            self.message = "The new rules begin with the next game, or with Restart."
        elif self.preferences.winnable_only and self.game.deal.number:
            self.new_game()
        else:
            self.start(self.same_deal())

    @property
    def variant(self) -> Variant:
        return Variant(self.preferences.rules, self.preferences.forced_play)

    def same_deal(self) -> Deal:
        """The cards on the table, under the rules that are now chosen."""
        deal = self.game.deal
        if deal.variant == self.variant:
            return deal
        return deal._replace(variant=self.variant, winnable=False)

    @property
    def kind(self) -> str:
        return self.match.kind if self.match else "game"

    @property
    def in_progress(self) -> bool:
        if self.match:
            return not self.match.over
        return self.game.has_begun and not self.game.over

    def start(self, deal: Deal, match: Match | None = None, player: str = "") -> None:
        """Begin a game.

        If it replaces a game in progress, that game goes in the record as unfinished, and can be
        resumed.
        """
        left = self.kind
        is_same_match = match is not None and match is self.match
        abandoning = self.in_progress and not is_same_match
        if abandoning:
            self.record.add(self.game, self.match)
            self.unfinished.abandon(self.game, self.match)
        self._begin(Game(deal, player), match)
        if abandoning and self.unfinished.safe:
            self.message = (
                f"You left a {left} unfinished. Resume, in the Game menu, brings it back."
            )

    def _begin(self, game: Game, match: Match | None) -> None:
        if game.player != SECOND_PLAYER:
            game.aids = self.record.aids(game.deal.board)
        if match:
            match.games.append(game)
        self.game = game
        self.match = match
        self._changed()

    def resume(self, saved: Saved) -> None:
        """Take up a saved game. The game that was on the table then waits to be resumed."""
        self.save()
        *_, game, match = self.unfinished.take(saved)
        if self.in_progress:
            self.record.add(self.game, self.match)
        self.game = game
        self.match = match

        if match:
            for each in match.games:
                each.first_ending = self.record.first_ending(each)
        if game.player != SECOND_PLAYER and not game.over:
            # The game is not a repeat of itself.
            game.aids |= self.record.aids(game.deal.board) - {REPEAT}
            if self.record.has_seen_further(game):
                game.aids.add(REPEAT)

        if isinstance(match, Race) and not match.rival_is_done:
            match.let_play(partial(_load_opponent, match.opponent, game.deal.variant), game.deal)
        self._changed()
        self.message = f"Welcome back. Your {self.kind} goes on where you left it."

    def save(self) -> None:
        if self.in_progress:
            self.unfinished.save(self.game, self.match)
        else:
            self.unfinished.clear()

    def close(self) -> None:
        self.save()
        self.unfinished.close()
        self.record.flush()

    def deal_then(self, use: Callable[[Deal], None], variant: Variant | None = None) -> None:
        """Pick a deal at random, in the background if it has to be winnable."""
        pick = partial(random_deal, variant or self.variant, self.preferences.winnable_only)
        if self.preferences.winnable_only:
            self._work = (in_background(pick), use)
            self.dealing = True
            self.message = "Looking for a winnable deal…"
            self.result_due = False
        else:
            use(pick())

    def new_game(self) -> None:
        self.deal_then(self.start)

    def new_round(self) -> None:
        self.deal_then(partial(self.start, match=Round()))

    def race(self, opponent: str, deal: Deal) -> None:
        race = Race(opponent)
        if opponent != PERSON:
            agent = _load_opponent(opponent, deal.variant)
            race.let_play(lambda: agent, deal)
        self.start(deal, race, "Player 1" if opponent == PERSON else "You")

    def go_on(self) -> None:
        """Begin the next hole, or the second player's turn."""
        deal = self.game.deal
        if isinstance(self.match, Round):
            self.deal_then(partial(self.start, match=self.match), deal.variant)
        else:
            self.start(deal, self.match, SECOND_PLAYER)

    def restart(self) -> None:
        """Play the deal again from its start.

        In a round or a race this backs up to the first move, so that the clock and the rules stay.
        """
        changed = self.same_deal() != self.game.deal
        if self.match is None:
            self.start(self.same_deal())
        elif self.game.actions:
            self.back_up(len(self.game.actions))

        if changed:
            rules = rules_in_words(self.game.deal.variant)
            if self.match:
                self.message = f"This {self.kind} keeps its {rules}."
            else:
                self.message = f"Now under {rules}. {self.message}".strip()

    def move(self, action: int) -> None:
        game = self.game
        line = self.advice.line if self.advice else ()
        if self.dealing:
            return
        if game.over and self.match:  # the result leads on to the next game
            self.result_due = True
        elif objection := game.objection(action):
            self.message = f"Not allowed: {objection}." if self.preferences.messages else ""
        else:
            game.move(action)
            is_first_draw = action == DRAW and game.draws == 1
            if is_first_draw or game.over:
                self._note(REPEAT)  # whoever plays this deal again has seen something of it
            self._changed()
            if len(line) > 1 and line[0] == action:
                self.advice = coach.following(line[1:])

    def back_up(self, moves: int = 1) -> None:
        if not self.dealing:
            self.game.back_up(moves)
            self._helped(UNDO)
            self._changed()

    def redo(self) -> None:
        self.move(self.game.undone[-1])

    def _note(self, aid: str) -> None:
        if self.game.player != SECOND_PLAYER:
            self.record.add_aid(self.game.deal.board, aid)

    def _helped(self, aid: str) -> None:
        if aid not in self.game.aids:
            self.game.aids.add(aid)
            self._note(aid)

    def has_reviewed(self, game: Game) -> None:
        """A review shows the best moves, so it is help on a deal that is still to be finished."""
        if not game.over:
            self.record.add_aid(game.deal.board, REVIEW)
            if game.deal.board == self.game.deal.board and not self.game.over:
                self.game.aids.add(REVIEW)
                self.save()

    def _changed(self) -> None:
        self.message = ""
        self.advice = None
        self._work = None
        self.dealing = False
        self.result_due = self.game.over
        if self.game.over:
            self.record.add(self.game, self.match)
        self.save()

    def ask(self, question: coach.Question, aid: str) -> None:
        """The help is counted when the answer is shown. A move before then drops the question."""
        if not self._work:
            answer = in_background(partial(question, self.game.deal, [*self.game.boards]))
            self._work = (answer, partial(self._advise, aid))
            self.message = "Thinking… The first answer after installing also waits for compiling."

    def _advise(self, aid: str, advice: coach.Advice) -> None:
        self.advice = advice
        self.message = ""
        self._helped(aid)
        self.save()

    def poll(self) -> None:
        """Take in whatever background work has finished."""
        try:
            if self._work and self._work[0].done():
                work, use = self._work
                self._work = None
                self.dealing = False
                use(work.result())
        except (InputError, MemoryError) as error:
            self.message = ""
            self.notices.append(str(error) or "There is not enough memory for that.")

        try:
            if isinstance(self.match, Race) and self.match.rival_has_just_finished():
                if self.match.over:
                    self.record.add(self.game, self.match)
                self.save()
        except Exception as error:  # the agent may be anyone's code
            self.notices.append(f"The race is off: {error}")
            self.match = None
            self.save()


def _load_opponent(opponent: str, variant: Variant) -> Agent:
    """A built-in agent's name means that agent, whatever files the working folder has."""
    return load(BUILT_IN + opponent if opponent in NAMES else opponent, **variant.as_keywords())
