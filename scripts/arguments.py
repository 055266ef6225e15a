"""The flags that several subcommands share, and how their values are read."""

import argparse
import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from golf_agents.data import REFERENCES
from golf_agents.evaluation.games import DEFAULT_SHUFFLES
from golf_agents.jobs.workers import MAX_JOBS
from golf_agents.players.loading.meanings import BUILT_IN, NAMES, meaning_of, names_a_file
from golf_agents.players.loading.names import resolve, settle
from golf_agents.players.loading.recipe import Recipe
from golf_agents.solvers.hidden.solve import OBJECTIVES
from golf_agents.storage.files import check_writable
from golf_env.boards.board import Board
from golf_env.boards.board_files import MAX_BYTES, parse_board, read_board
from golf_env.boards.deal_lists import refuse_a_count
from golf_env.boards.deals import numbered_deal
from golf_env.cards import SIZES, Size
from golf_env.errors import InputError, check_whole, require_extra
from golf_env.rules import ILLEGAL_RULES, RULES
from golf_env.settings import stated
from golf_env.variant import Variant
from golf_scripts.window.wording import player_name, rules_name

AGENT_HELP = (
    f"a built-in agent ({', '.join(NAMES)}), a folder from golf train, a Stable-Baselines3 .zip, "
    "or your own file.py:factory"
)
AS_TRAINED = "what the agents trained on, or else "


def _by_shown_name(shown: dict[str, str]) -> Callable[[str], str]:
    """Return a reader that takes a name, or the name that is shown for it, in any letter case."""
    names: dict[str, str] = {}
    for name, shown_name in shown.items():
        names[name.lower()] = name
        names[shown_name.lower()] = name
    return lambda word: names.get(word.lower(), word)


BY_SHOWN_NAME = {
    "size": _by_shown_name({name: size.env_id for name, size in SIZES.items()}),
    "rules": _by_shown_name({name: rules_name(name) for name in RULES}),
}


def opponent(word: str) -> str:
    """If a word is both the user's file or folder and a name in the window, it means the file."""
    shown = {name: player_name(name) for name in NAMES} | {"person": "A second person"}
    if word in NAMES:
        meaning_of(word)  # This refuses a built-in agent's name if a file has the same name.
    if os.path.exists(word):
        return word
    return _by_shown_name(shown)(word.removeprefix(BUILT_IN))


def add_switch(parser: Any, flag: str, about: str) -> None:
    parser.add_argument(flag, action="store_true", help=about)


def add_path(parser: Any, flag: str, kind: str, about: str) -> None:
    parser.add_argument(flag, type=Path, metavar=kind, help=about)


def add_number(parser: Any, flag: str, default: float, about: str) -> None:
    parser.add_argument(
        flag, type=type(default), default=default, help=f"{about} (default: {default:g})"
    )


def add_agents(parser: argparse.ArgumentParser, more: str) -> None:
    parser.add_argument("agents", nargs="*", metavar="AGENT", help=f"{AGENT_HELP}. {more}")


def add_objective(parser: argparse.ArgumentParser, about: str) -> None:
    parser.add_argument(
        "--objective", choices=OBJECTIVES, default="win", help=f"{about} (default: win)"
    )


def add_size(parser: argparse.ArgumentParser, default: str) -> None:
    about = f"the size of the game (default: {default})"
    parser.add_argument("--size", type=BY_SHOWN_NAME["size"], choices=SIZES, help=about)


def add_count_cards(parser: argparse.ArgumentParser) -> None:
    about = "whether agents are told which ranks are left in the stock (default: they are)"
    parser.add_argument(
        "--count-cards", action=argparse.BooleanOptionalAction, default=True, help=about
    )


def add_illegal(parser: argparse.ArgumentParser) -> None:
    about = (
        "what an illegal move does: under penalize nothing moves, and under first "
        f"the first legal move is made in its place (default: {AS_TRAINED}penalize)"
    )
    parser.add_argument("--illegal", choices=ILLEGAL_RULES, help=about)


def add_rules(parser: argparse.ArgumentParser, default: str) -> None:
    about = (
        "the rule set: under microsoft nothing plays on a King, "
        f"and under wrap an Ace and a King play on each other (default: {default})"
    )
    parser.add_argument("--rules", type=BY_SHOWN_NAME["rules"], choices=RULES, help=about)


def add_forced_play(parser: argparse.ArgumentParser) -> None:
    about = "forbid drawing while a card plays"
    parser.add_argument("--forced-play", action=argparse.BooleanOptionalAction, help=about)


def add_variant(parser: argparse.ArgumentParser, usual: str = "") -> None:
    add_rules(parser, f"{usual}standard")
    add_size(parser, f"{usual}full")
    add_forced_play(parser)


def stated_game(arguments: argparse.Namespace) -> dict[str, Any]:
    flags = {name: vars(arguments).get(name) for name in Variant().as_keywords()}
    return stated(None, **flags)


def judged_game(arguments: argparse.Namespace) -> dict[str, Any]:
    """The game of a command that has `--illegal` too."""
    return stated_game(arguments) | stated(None, illegal=arguments.illegal)


def chosen_variant(arguments: argparse.Namespace) -> Variant:
    return Variant(**stated_game(arguments))


def chosen_agent(arguments: argparse.Namespace, name: str) -> tuple[Variant, Recipe]:
    seed = check_whole("seed", arguments.seed, 0)
    variant, (recipe,) = settle([name], judged_game(arguments), partial(resolve, seed=seed))
    return variant, recipe


def add_deal(parser: argparse.ArgumentParser, default: str = "1") -> None:
    source = parser.add_mutually_exclusive_group()
    source.add_argument(
        "--deal", type=int, metavar="N", help=f"a numbered deal (default: {default})"
    )
    source.add_argument("--board", metavar="FILE", help="a board file, or - for standard input")


def add_cores(parser: argparse.ArgumentParser, default: str) -> None:
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--jobs", type=int, metavar="N", help=f"how many cores to use (default: {default})"
    )
    where.add_argument(
        "--ray", metavar="ADDRESS", help="run on a Ray cluster that you have started"
    )


def add_workers(parser: argparse.ArgumentParser, default: str) -> None:
    add_cores(parser, default)
    about = "keep results in this file, and reuse any that it already holds"
    add_path(parser, "--results", "FILE", about)


def add_deals(parser: argparse.ArgumentParser, default: str, at_once: int | str = 1) -> None:
    about = (
        f"the deals to play, such as 1-500, or a file with a board or a list of deals ({default})"
    )
    parser.add_argument("--deals", nargs=at_once, action="extend", metavar="DEALS|FILE", help=about)


def add_judging(
    parser: argparse.ArgumentParser, deals: str, deals_at_once: int | str, jobs: str
) -> None:
    """The flags of the commands that judge agents on many games."""
    add_variant(parser, AS_TRAINED)
    add_illegal(parser)
    add_deals(parser, deals, deals_at_once)
    usual = f"(default: {DEFAULT_SHUFFLES} in a review or with --vs-optimal)"
    parser.add_argument(
        "--shuffles", type=int, help=f"play each deal with this many stock orders {usual}"
    )
    add_number(parser, "--seed", 0, "the agents' seed")
    add_path(parser, "--report", "FILE.html", "write the results as one web page")
    add_workers(parser, default=jobs)


def chosen_jobs(arguments: argparse.Namespace, default: int) -> int:
    if arguments.jobs is None:
        return 1 if arguments.ray else default
    return check_whole("--jobs", arguments.jobs, 1, MAX_JOBS)


def check_outputs(*given: Path | None) -> None:
    paths = [path for path in given if path]
    for path in paths:
        check_writable(path)
    if len({path.resolve() for path in paths}) < len(paths):
        raise InputError("two outputs have the same file name")


def check_picture(path: Path) -> None:
    require_extra("report", "Drawing a figure")
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"a figure is written as .png, .svg or .pdf, not {path.name}")


def add_groups(parser: argparse.ArgumentParser, member: str, about: str) -> None:
    about += "; may be repeated"
    parser.add_argument("--group", nargs="+", action="append", metavar=("NAME", member), help=about)


def chosen_groups(given: list[list[str]] | None) -> list[tuple[str, list[str]]]:
    given = given or []
    if len({name for name, *_ in given}) < len(given):
        raise InputError("two groups have the same name")
    for name, *members in given:
        if names_a_file(name) and name not in members:
            raise InputError(
                f"--group takes a name first, and {name} is a member; add a name before it"
            )
    return [(name, members) for name, *members in given]


def add_study(parser: argparse.ArgumentParser) -> None:
    about = "a curve's folder, a run of golf train, or a reference"
    parser.add_argument("folders", nargs="*", metavar="FOLDER", help=about)
    add_groups(parser, "FOLDER", "one learner's runs, of any seeds and sizes")
    add_references(parser)


def add_references(parser: argparse.ArgumentParser) -> None:
    about = f"add these standard learners, or all that ship ({', '.join(REFERENCES)})"
    parser.add_argument("--references", nargs="*", choices=REFERENCES, metavar="NAME", help=about)


def chosen_references(arguments: argparse.Namespace) -> list[str] | bool:
    """Return the references that are named, or else whether `--references` was given at all."""
    if arguments.references:
        return arguments.references
    return arguments.references is not None


def chosen_study(arguments: argparse.Namespace) -> tuple[dict[str, list[str]], list[str] | bool]:
    groups = {folder: [folder] for folder in arguments.folders}
    groups.update(chosen_groups(arguments.group))
    return groups, chosen_references(arguments)


def board_named(name: str, size: Size) -> Board:
    if name == "-":
        return parse_board(sys.stdin.buffer.read(MAX_BYTES + 1), size)
    return read_board(name, size)


def chosen_board(arguments: argparse.Namespace, size: Size) -> tuple[str, Board]:
    """Return a title and the board for the flags of `add_deal`."""
    if arguments.board is not None:
        return arguments.board, board_named(arguments.board, size)
    deal = 1 if arguments.deal is None else arguments.deal
    return f"deal {deal}", numbered_deal(deal, size)


def chosen_deals(words: list[str]) -> list[str | bytes]:
    refuse_a_count(words)
    return [sys.stdin.buffer.read(MAX_BYTES + 1) if word == "-" else word for word in words]
