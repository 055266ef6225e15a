import errno
from pathlib import Path

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from golf_agents.learning.event_log import EventLog, RecordWriter


def test_a_resumed_log_hides_what_came_after_the_checkpoint():
    killed = EventLog(Path("log"), 1)
    for step in (10, 20, 30):
        killed.add(step, {"wins": 0.25, "loss": step})
    EventLog(Path("log"), 11).add(25, {"wins": 0.5})
    points = EventAccumulator("log").Reload().Scalars("wins")
    assert [(point.step, point.value) for point in points] == [(10, 0.25), (25, 0.5)]


def test_a_full_disk_is_an_error_of_the_caller_that_names_the_file(monkeypatch):
    def write(writer, record):
        raise OSError(errno.ENOSPC, "No space left on device")

    log = EventLog(Path("log"), 1)
    monkeypatch.setattr(RecordWriter, "write", write)
    with pytest.raises(ValueError, match=r"cannot write log.events.*: No space"):
        log.add(1, {"wins": 0.5})
