"""`golf watch`: replay an agent's game in a window, or to a GIF."""

import argparse

from golf_agents.evaluation.play import play_one_game
from golf_agents.players.playing import replay
from golf_agents.storage.files import check_writable
from golf_env.errors import InputError, printable, require_extra
from golf_env.settings import Settings
from golf_scripts import arguments as shared
from golf_scripts.cli import run_as_script


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("agent", metavar="AGENT", help=shared.AGENT_HELP)
    shared.add_number(parser, "--seed", 0, "the agent's seed")
    shared.add_deal(parser)
    shared.add_variant(parser, shared.AS_TRAINED)
    shared.add_illegal(parser)
    shared.add_path(parser, "--gif", "FILE", "write a GIF, with no window")
    shared.add_number(parser, "--pace", 0.5, "how many seconds each move takes")


def run(arguments: argparse.Namespace) -> None:
    require_extra("play", "golf watch")
    from golf_scripts.window import replay as shown
    from golf_scripts.window import screen

    if not 0 < arguments.pace <= 60:
        raise InputError(f"--pace must be above 0 and at most 60 seconds, not {arguments.pace}")
    if arguments.gif and arguments.gif.suffix.lower() not in ("", ".gif"):
        raise InputError(f"--gif writes only GIF files, so {arguments.gif.name} must end in .gif")
    variant, recipe = shared.chosen_agent(arguments, arguments.agent)
    name, board = shared.chosen_board(arguments, variant.shape)
    if arguments.gif:
        check_writable(arguments.gif)
    else:
        window = screen.open_window("Golf", "; try --gif FILE")

    deal = board if arguments.board else (arguments.deal or 1)
    actions = play_one_game(recipe, deal, Settings(variant, count_cards=True), arguments.seed)
    boards = list(dict.fromkeys(replay(board, actions, variant)))  # an illegal move changes nothing
    title = f"{arguments.agent} on {name}, {variant}"
    if arguments.gif:
        shown.write_gif(boards, title, arguments.pace, arguments.gif, variant.shape)
    else:
        shown.show(window, boards, title, arguments.pace, variant.shape)
        window.destroy()

    strokes = boards[-1].strokes
    unit = "stroke" if strokes == 1 else "strokes"
    print(f"{printable(title)}: {strokes} {unit} in {len(boards) - 1} moves.")


if __name__ == "__main__":
    run_as_script("watch")
