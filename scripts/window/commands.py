"""What the menus hold: each command's name, shortcut and action."""

from functools import partial

from golf_scripts.window import coach
from golf_scripts.window.dialogs.dialog import Action
from golf_scripts.window.dialogs.files import FileDialogs
from golf_scripts.window.dialogs.help_pages import PAGES
from golf_scripts.window.dialogs.manager import Dialogs
from golf_scripts.window.dialogs.record import open_record
from golf_scripts.window.dialogs.results import show_result
from golf_scripts.window.dialogs.review import open_review
from golf_scripts.window.game import HINTS
from golf_scripts.window.menus import Item


def menus(dialogs: Dialogs, files: FileDialogs, leave: Action) -> dict[str, list[Item]]:
    session = dialogs.session

    def switch(text: str, name: str, keys: str = "") -> Item:
        change = session.change_rules if name == "forced_play" else session.prefer

        def is_on() -> bool:
            return getattr(session.preferences, name)

        def toggle() -> None:
            change(**{name: not is_on()})

        return Item(text, toggle, keys, checked=is_on)

    def starter(text: str, action: Action, keys: str) -> Item:
        return Item(text, partial(dialogs.leave_for, action), keys)

    def playing() -> bool:
        return not session.game.over

    def finished() -> bool:
        return session.game.over and bool(session.game.actions)

    return {
        "Game": [
            starter("New", session.new_game, "F2"),
            starter("Deal number…", dialogs.deal_number, "F3"),
            Item("Restart", dialogs.restart, "F5"),
            Item("Undo", session.back_up, "Backspace", lambda: session.game.actions),
            Item("Redo", session.redo, "Ctrl+Y", lambda: session.game.undone),
            starter("Nine-hole round", session.new_round, "F6"),
            Item("Scorecard", partial(show_result, dialogs), "S", lambda: session.kind == "round"),
            starter("Race…", dialogs.race, "F7"),
            Item("Resume…", dialogs.resume, "F8"),
            Item("Open board…", files.ask_to_open, "Ctrl+O"),
            Item("Save board…", files.ask_to_save, "Ctrl+S"),
            Item("Record", partial(open_record, dialogs), "F4"),
            Item("Exit", leave, "Ctrl+Q"),
        ],
        "Coach": [
            Item("Hint", partial(session.ask, coach.hint, HINTS), "H", playing),
            Item("Can this still be won?", partial(dialogs.peek, coach.can_be_won), "W", playing),
            Item("Show a winning line", partial(dialogs.peek, coach.winning_line), "L", playing),
            switch("Unseen ranks", "unseen", "U"),
            Item("Review my game", lambda: open_review(dialogs, session.game), "R", finished),
        ],
        "Options": [
            Item("Deck…", dialogs.deck),
            Item("Rules…", dialogs.rules),
            switch("Forced play", "forced_play"),
            switch("Winnable deals only", "winnable_only"),
            switch("Messages", "messages"),
            switch("Animations", "animations"),
        ],
        "Help": [
            Item(topic, partial(dialogs.help, topic), "F1" if index == 0 else "")
            for index, topic in enumerate(PAGES)
        ],
    }
