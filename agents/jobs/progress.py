"""Show how far long work has come, on stderr."""

import contextlib
import time
from collections.abc import Callable, Iterator

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn

from golf_env.errors import printable

LIBRARY_DELAY = 2  # seconds for which a call from Python shows nothing
_LOG_SECONDS = 15


@contextlib.contextmanager
def progress_bar(title: str, delay: float = 0) -> Iterator[Callable[..., None]]:
    """Yield `update(share_done, note="")`.

    Where stderr is not a terminal, `update` logs a line now and then.
    """
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, force_jupyter=False)
    bar = Progress(  # with no markup, so that an agent's name is printed as it is
        TextColumn("{task.description}", markup=False),
        BarColumn(20),
        TaskProgressColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[note]}", markup=False),
        console=console,
        transient=True,
        redirect_stdout=Console(force_jupyter=False).is_terminal,
        refresh_per_second=4,
    )
    task = bar.add_task(title, total=1, note="")
    began = logged = time.monotonic()

    def update(share: float, note: str = "") -> None:
        nonlocal logged
        now = time.monotonic()
        note = printable(note)
        if console.is_terminal:
            bar.update(task, completed=share, note=note)
            if now - began >= delay:
                bar.start()
        elif now - logged > _LOG_SECONDS:
            logged = now
            filled = "#" * int(20 * share)
            console.out(f"{title} [{filled:.<20}] {share:4.0%} {note}".rstrip())

    try:
        update(0)
        yield update
    finally:
        if bar.live.is_started:
            bar.stop()
