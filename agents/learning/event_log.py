"""A run's log for TensorBoard.

TensorBoard's own writers write from a thread, which prints a traceback when the disk is full.
"""

import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from golf_agents.storage.files import exporting, writing


class EventLog:
    def __init__(self, folder: Path, first_step: int) -> None:
        """Begin a file, which hides whatever a killed process logged from `first_step` on."""
        with writing(folder):
            folder.mkdir(exist_ok=True)
        # TensorBoard reads the files in the order of their names.
        self._path = folder / f"events.out.tfevents.{time.time():017.6f}"
        self._append(file_version="brain.Event:2")
        self._append(step=first_step, session_log=SessionLog(status=SessionLog.START))

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=name, simple_value=value) for name, value in scalars.items()]
        self._append(step=step, summary=Summary(value=values))

    def _append(self, **fields: object) -> None:
        with exporting(self._path, "ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())
