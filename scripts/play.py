"""`golf play`: the desktop game."""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from golf_env.cards import FULL
from golf_env.errors import require_extra
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script

if TYPE_CHECKING:
    from golf_scripts.window.app import App


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_deal(parser, default="the unfinished game, or a random one")
    shared.add_rules(parser, "as in the Options menu")
    shared.add_forced_play(parser)
    about = f"race an opponent: person, for two players at one window, or {shared.AGENT_HELP}"
    parser.add_argument("--against", type=shared.opponent, metavar="AGENT", help=about)


def make_app(arguments: argparse.Namespace) -> "App":
    require_extra("play", "golf play")
    from golf_scripts.window.app import App
    from golf_scripts.window.game import Deal
    from golf_scripts.window.saved.record import data_folder, remembered_size
    from golf_scripts.window.screen import open_window
    from golf_scripts.window.session import Session, random_deal

    named = arguments.deal is not None or arguments.board is not None
    board = shared.chosen_board(arguments, FULL)[1] if named else None
    window = open_window("Golf", size=remembered_size(data_folder()))
    session = Session(data_folder())
    flags = shared.stated_game(arguments)
    session.preferences = replace(session.preferences, **flags)

    waiting = session.unfinished.waiting(with_abandoned=False)
    resuming = bool(waiting) and not (named or flags or arguments.against)
    not_resumed = waiting[1:] if resuming else waiting
    for passed_over in reversed(not_resumed):
        session.record.add(passed_over.game, passed_over.match)
    if resuming:
        session.resume(waiting[0])
        return App(window, session)

    if board is None:
        deal = random_deal(session.variant, session.preferences.winnable_only)
    elif arguments.board is None:
        deal = Deal.numbered(arguments.deal, session.variant)
    else:
        deal = Deal(Path(arguments.board).name, board, session.variant)

    if arguments.against is None:
        session.start(deal)
    else:
        session.race(arguments.against, deal)
    if waiting:
        session.message = "An unfinished game is waiting. Resume, in the Game menu, brings it back."
    return App(window, session)


def run(arguments: argparse.Namespace) -> None:
    app = make_app(arguments)
    app.run()
    app.window.destroy()


if __name__ == "__main__":
    run_as_script("play")
