"""The `golf` command, which chooses the subcommand.

It turns a user's mistake into a message of one line, and exit status 2.
"""

import argparse
import glob
import importlib
import io
import os
import shlex
import subprocess
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

import golf_env
from golf_env.errors import InputError, MissingExtraError, printable

SUBCOMMANDS = {
    "benchmark": "compare agents on the same numbered deals",
    "skills": "say which skill an agent lacks: choosing the card, stopping, or remembering",
    "train": "train an agent",
    "curves": "draw learning curves, beside those of standard learners",
    "table": "write learners' percent of optimal on each size, as LaTeX, Markdown or CSV",
    "solve": "solve deals or board files exactly",
    "review": "compare each of an agent's moves with perfect play, in one game or in many",
    "positions": "score agents' moves on a test set of exactly solved positions",
    "optimum": "estimate how often perfect play wins under a rule set or on a size",
    "play": "play in a window",
    "watch": "watch an agent play, in a window or as a GIF",
    "speed": "time the env beside its peers, its model, and the solvers",
}
_LISTS_OF_FILES = ("agents", "folders", "positions", "deals", "starts")

as_typed = subprocess.list2cmdline if sys.platform == "win32" else shlex.join


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def _say(kind: str, message: object) -> None:
    one_line = " ".join(str(message).splitlines())
    print(f"golf: {kind}: {printable(one_line)}", file=sys.stderr)


def _parse(words: list[str]) -> tuple[Any, argparse.Namespace]:
    """Import only the subcommand that is asked for, so that the others cost no time."""
    if not words or words[0] not in SUBCOMMANDS:
        parser = _Parser(prog="golf", description="Golf Solitaire for reinforcement learning.")
        version = f"golf-solitaire-env {golf_env.__version__}"
        parser.add_argument("--version", action="version", version=version)
        choices = parser.add_subparsers(title="commands", required=True, metavar="COMMAND")
        for name, about in SUBCOMMANDS.items():
            choices.add_parser(name, help=about)
        parser.parse_args(words or ["--help"])
        parser.error("the command must come first")

    module = importlib.import_module(f"golf_scripts.{words[0]}")
    parser = _Parser(prog=f"golf {words[0]}", description=SUBCOMMANDS[words[0]], allow_abbrev=False)
    module.add_arguments(parser)
    parser.set_defaults(command=as_typed(["golf", *words]))
    parse = parser.parse_args if words[0] == "train" else parser.parse_intermixed_args
    return module, _with_patterns_expanded(parse(words[1:]))


def _expanded(words: list[str]) -> list[str]:
    """Replace each pattern by the files that it matches, which Windows' shells do not do.

    A word stays as it is if it is itself a file's name, or if it matches no file.
    """
    expanded: list[str] = []
    for word in words:
        matches = [] if os.path.lexists(word) else sorted(glob.glob(word))
        expanded.extend(matches or [word])
    return expanded


def _with_patterns_expanded(arguments: argparse.Namespace) -> argparse.Namespace:
    given = vars(arguments)
    for name in _LISTS_OF_FILES:
        if isinstance(given.get(name), list):
            given[name] = _expanded(given[name])
    if given.get("group"):
        given["group"] = [[name, *_expanded(members)] for name, *members in given["group"]]
    return arguments


def main(words: Sequence[str] | None = None) -> int:
    os.environ.setdefault("PYGAME_HIDE_SUPPORT_PROMPT", "1")
    if os.getcwd() not in sys.path:  # where `module:factory` agents are most often kept
        sys.path.append(os.getcwd())
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A name may have characters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")

    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            module, arguments = _parse(list(sys.argv[1:] if words is None else words))
            module.run(arguments)
            sys.stdout.flush()
    except BrokenPipeError:  # a reader such as `head` has had enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (InputError, MissingExtraError, OSError) as error:
        _say("error", error)
        return 2
    except MemoryError as error:
        _say("error", f"out of memory. {error}")
        return 2
    except KeyboardInterrupt as stop:
        _say("stopped", str(stop) or "interrupted")
        return 130
    return 0


def run_as_script(subcommand: str) -> NoReturn:
    sys.exit(main([subcommand, *sys.argv[1:]]))
