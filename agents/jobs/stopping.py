"""A request to stop at the next safe point, which reaches other processes too."""

import contextlib
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path


class Stop:
    """A file stands for the request, since Windows cannot send a Ctrl-C to a single process."""

    def __init__(self, folder: str) -> None:
        self._file = Path(folder, "stop")
        self._heard = False

    def request(self) -> None:
        self._heard = True
        with contextlib.suppress(OSError):
            self._file.touch()

    def is_requested(self) -> bool:
        return self._heard or self._file.exists()

    @contextlib.contextmanager
    def on_signals(self) -> Iterator[None]:
        """Turn Ctrl-C and SIGTERM into a request."""
        is_main = threading.current_thread() is threading.main_thread()
        numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
        before = {number: signal.signal(number, lambda *_: self.request()) for number in numbers}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)


@contextlib.contextmanager
def shared_stop() -> Iterator[Stop]:
    with tempfile.TemporaryDirectory(prefix="golf-") as folder:
        yield Stop(folder)
