"""What the subcommands print with: tables, on a stdout that is kept for results."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from golf_agents.evaluation.reports.text import table_text


@contextlib.contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Yield stdout for results.

    Whatever else prints, such as Ray or a user's agent, is sent to stderr.
    """
    results = original = sys.stdout
    with contextlib.ExitStack() as stack:
        if sys.stdout is sys.__stdout__:
            results.flush()
            spare = open(os.dup(1), "w", encoding=results.encoding, errors=results.errors)  # noqa: SIM115
            results = stack.enter_context(spare)
            stack.callback(os.dup2, results.fileno(), 1)
            stack.callback(original.flush)
            os.dup2(2, 1)  # C libraries and child processes write to the descriptor itself
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield results


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    print(table_text(headings, rows, left))


def print_tables(*tables: Sequence[Sequence[str]]) -> None:
    """Each table has its headings as its first row, and is left out if it has no other rows."""
    for table in tables:
        if len(table) > 1:
            headings, *rows = table
            print(f"\n{table_text(headings, rows)}")
