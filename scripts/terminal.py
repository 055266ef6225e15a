"""What the subcommands print with: tables, on a stdout that is kept for results."""

import contextlib
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TextIO

from rich import box
from rich.table import Table

from golf_agents.jobs.progress import plain_console
from golf_agents.jobs.streams import stdout_to_stderr
from golf_env.errors import printable


@contextlib.contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """Yield stdout for results, and send to stderr whatever else prints, such as Ray or a user's agent."""
    results = original = sys.stdout
    with contextlib.ExitStack() as stack:
        if sys.stdout is sys.__stdout__:
            results.flush()
            results = stack.enter_context(
                open(os.dup(1), "w", encoding=results.encoding, errors=results.errors)
            )
            stack.callback(os.dup2, results.fileno(), 1)
            stack.callback(original.flush)
            stdout_to_stderr()
        stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        yield results


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]], left: int = 1) -> None:
    """Print a table whose first `left` columns are text and whose others are numbers."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        table.add_column(heading, justify="left" if index < left else "right", overflow="fold")
    for row in rows:
        table.add_row(*map(printable, row))
    plain_console().print(table)
