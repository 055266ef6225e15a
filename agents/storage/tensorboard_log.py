"""A run's TensorBoard log. TensorBoard's own writer would fail in a thread, and name no file."""

import io
import time
import warnings
from pathlib import Path
from typing import Any

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter


class TensorBoardLog:
    """A log that cannot be written is given up with a warning, since the run's JSON holds its curves too."""

    def __init__(self, folder: Path, first_step: int) -> None:
        self._path: Path | None = folder / f"events.out.tfevents.{time.time():010.0f}.{time.time_ns()}"
        # This start hides whatever a killed process logged after its last checkpoint.
        start = Event(step=first_step, session_log=SessionLog(status=SessionLog.START))
        self._write(Event(file_version="brain.Event:2"), start)

    def add(self, step: int, scalars: dict[str, float]) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in scalars.items()]
        self._write(Event(step=step, summary=Summary(value=values)))

    def _write(self, *events: Any) -> None:
        if self._path is None:
            return
        content = io.BytesIO()
        for event in events:
            event.wall_time = time.time()
            RecordWriter(content).write(event.SerializeToString())
        try:
            self._path.parent.mkdir(exist_ok=True)
            with self._path.open("ab") as file:
                file.write(content.getvalue())
        except OSError as error:
            warnings.warn(
                f"cannot write {self._path}: {error.strerror}; training goes on without it", stacklevel=2
            )
            self._path = None
