"""Commands that lean on other libraries, each in a new process.

`make test-ends` runs these on the newest Python, and with the oldest libraries.
"""

import subprocess
import sys
from pathlib import Path

import pytest

CLOSES_THE_WINDOW = """
import pygame
for_real, frames = pygame.event.get, iter(range(5))
def get(*arguments, **keywords):
    if next(frames, None) is None:
        print("closed")
        return [pygame.event.Event(pygame.QUIT)]
    return for_real(*arguments, **keywords)
pygame.event.get = get
"""
AS_IN_PYTHON_3_15 = """
import sqlite3
connect = sqlite3.connect
sqlite3.connect = lambda database, **keywords: connect(database, **keywords)
"""
WITHOUT_TABULATE = "import sys; sys.modules['tabulate'] = None"


def run_golf(line, setup):
    program = f"{setup}\nimport runpy\nrunpy.run_module('golf_scripts', run_name='__main__')"
    command = [sys.executable, "-c", program, *line.split()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=600)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
    return done.stdout


def test_the_window_opens_with_its_record():
    assert "closed" in run_golf("play --deal 1", AS_IN_PYTHON_3_15 + CLOSES_THE_WINDOW)
    assert Path("data/record.sqlite3").exists()


@pytest.mark.parametrize(
    ("suffix", "row"), [("tex", "\nppo-mlp & "), ("md", "\n| ppo-mlp | "), ("csv", "\nppo-mlp,")]
)
def test_each_kind_of_table_is_written(suffix, row):
    run_golf(f"table --references ppo-mlp --out table.{suffix}", WITHOUT_TABULATE)
    assert row in Path(f"table.{suffix}").read_text()
