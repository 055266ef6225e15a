"""Which dialog is open, and the small ones: notices, questions, help, options and what to play."""

from datetime import datetime
from functools import lru_cache, partial

import pygame

from golf_env.boards.deals import LAST_DEAL
from golf_env.drawing import card_art
from golf_env.errors import InputError
from golf_scripts.window import coach
from golf_scripts.window.dialogs.dialog import Action, Dialog
from golf_scripts.window.dialogs.help_pages import OPPONENTS, PAGES, RULE_NOTES
from golf_scripts.window.dialogs.panels import Listing
from golf_scripts.window.dialogs.sheet import Controls
from golf_scripts.window.game import PEEK, Deal
from golf_scripts.window.matches import title_of
from golf_scripts.window.saved.unfinished import Saved
from golf_scripts.window.session import Session
from golf_scripts.window.style import Style
from golf_scripts.window.wording import brief, player_name, rules_name

WIDE = 620
WIDEST = 780


def local_time(stamp: str) -> str:
    return f"{datetime.fromisoformat(stamp).astimezone():%Y-%m-%d %H:%M}"


def _saved_row(saved: Saved) -> list[str]:
    title = brief(title_of(saved.game, saved.match), 70)
    return [local_time(saved.when), title, str(len(saved.game.actions))]


def _rules_label(rules: str) -> str:
    return rules_name(rules).title()


class Dialogs:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._style = Style()
        self._controls_for = lru_cache(maxsize=1)(Controls)  # Controls are slow to make.
        self._latest: Dialog | None = None

    @property
    def current(self) -> Dialog | None:
        return self._latest if self._latest and not self._latest.closed else None

    def restyle(self, style: Style) -> None:
        self._style = style
        if self.current and self.current.sheet.style != style:
            self.current.lay_out(self._controls_for(style))

    def dismiss(self) -> None:
        if self._latest:
            self._latest.closed = True

    def open(self, title: str, width: int = 460, back: Action | None = None) -> Dialog:
        self.dismiss()
        self._latest = Dialog(self._controls_for(self._style), title, width, back)
        return self._latest

    def notice(self, text: str) -> None:
        self.question("Golf", text[:800], {"OK": None}, WIDE)

    def question(
        self, title: str, text: str, answers: dict[str, Action | None], width: int = 460
    ) -> None:
        dialog = self.open(title, width)
        dialog.text(text)
        dialog.buttons(answers)

    def leave_for(self, action: Action) -> None:
        """Do something that starts another game. Ask first if a round or a race is under way."""
        session = self.session
        if session.match and session.in_progress:
            text = f"This {session.kind} is not finished.\n{title_of(session.game, session.match)}."
            self.question(
                f"Abandon the {session.kind}?", text, {"Keep playing": None, "Abandon": action}
            )
        else:
            action()

    def restart(self) -> None:
        """A round or a race cannot bring a restarted game back with Resume, so ask first."""
        session = self.session
        if not (session.match and session.game.actions):
            session.restart()
            return

        text = (
            "This takes back all your moves on this deal, and counts as Undo. "
            "Redo plays them again."
        )
        if session.game.result:
            text += f" Your first result stands in this {session.kind}."
        self.question("Restart this deal?", text, {"Cancel": None, "Restart": session.restart})

    def peek(self, question: coach.Question) -> None:
        ask = partial(self.session.ask, question, PEEK)
        if PEEK in self.session.game.aids:
            ask()
        else:
            text = (
                "The answer comes from looking at the stock's order. "
                "It counts as help in the Record."
            )
            self.question("Peek at the stock?", text, {"Peek": ask, "Cancel": None})

    def help(self, topic: str = "Overview") -> None:
        dialog = self.open(f"Help: {topic}", 700)
        dialog.row({name: partial(self.help, name) for name in PAGES}, across=5)
        dialog.light(topic)
        dialog.page(PAGES[topic], 280)
        dialog.set_focus(topic)
        dialog.buttons({"Close": None})

    def deck(self) -> None:
        def back(name: str, scale: float) -> pygame.Surface:
            return card_art.back(name, (round(70 * scale), round(98 * scale)))

        dialog = self.open("Deck", WIDE)
        session = self.session
        backs = [partial(back, name) for name in card_art.BACKS]
        options = dict.fromkeys(card_art.BACKS, "")
        chosen = dialog.choice(options, session.preferences.deck, pictures=backs)
        dialog.buttons({"OK": lambda: session.prefer(deck=chosen()), "Cancel": None})

    def rules(self) -> None:
        dialog = self.open("Rules", WIDE)
        session = self.session
        chosen = dialog.choice(RULE_NOTES, session.preferences.rules, _rules_label)
        dialog.buttons({"OK": lambda: session.change_rules(rules=chosen()), "Cancel": None})

    def deal_number(self) -> None:
        dialog = self.open("Choose a deal")
        session = self.session
        dialog.text("Deal number (the same cards as in PySolFC):")
        typed = dialog.entry("number")

        def deal() -> None:
            text = typed().strip().replace(",", "")
            is_number = text.isdecimal() and len(text) <= len(str(LAST_DEAL))
            if not is_number or int(text) == 0:
                raise InputError(
                    "A deal's number is a whole number from 1 up, of at most 20 digits."
                )
            session.start(Deal.numbered(int(text), session.variant))

        dialog.buttons({"OK": deal, "Cancel": None})

    def race(self) -> None:
        dialog = self.open("Race", 680)
        session = self.session
        dialog.text("You both play the same deal. Who is your opponent?")
        chosen = dialog.choice(OPPONENTS, "chain", player_name)

        def on_new_deal() -> None:
            session.deal_then(partial(session.race, chosen()))

        def on_this_deal() -> None:
            session.race(chosen(), session.same_deal())

        dialog.buttons({"New deal": on_new_deal, "This deal": on_this_deal, "Cancel": None})

    def resume(self) -> None:
        dialog = self.open("Unfinished games", WIDEST)
        session = self.session
        waiting = session.unfinished.waiting()
        if not waiting:
            dialog.text("No other game is waiting.")
            dialog.buttons({"Close": None})
            return

        rows = [_saved_row(saved) for saved in waiting]
        listing = Listing(["Left", "Game", "Moves"], rows, left=2, room=min(len(rows), 12))
        dialog.panel(listing)
        dialog.buttons({"Resume": lambda: session.resume(waiting[listing.chosen]), "Cancel": None})
