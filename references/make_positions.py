"""Make the test sets of positions again, and check them against those that ship.

The command is `make positions`.
"""

import argparse
import sys
from pathlib import Path

from golf_agents.evaluation.positions.labelled import (
    TEST_SET_COUNTS,
    TEST_SET_VERSION,
    path_of_test_set,
    read_test_set,
)
from golf_agents.evaluation.positions.making import make_positions
from golf_agents.jobs.progress import progress_bar
from golf_agents.jobs.schedule import open_workers
from golf_agents.storage.tensor_files import write_tensors


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sizes", nargs="+", choices=TEST_SET_COUNTS, default=list(TEST_SET_COUNTS)
    )
    parser.add_argument("--out", type=Path, default=Path("build/positions"))
    parser.add_argument("--jobs", type=int, default=1)
    asked = parser.parse_args()
    asked.out.mkdir(parents=True, exist_ok=True)

    series = f"test {TEST_SET_VERSION}"
    differing = []
    for size in asked.sizes:
        with open_workers(asked.jobs) as workers, progress_bar(size) as update:
            made = make_positions(size, series, TEST_SET_COUNTS[size], (), workers, update)
        path = path_of_test_set(size, asked.out)
        notes = {"size": size, "version": TEST_SET_VERSION}
        write_tensors(path, made.as_tensors(), notes)
        print(f"{path}: {made.checksum()}", flush=True)
        if path_of_test_set(size).exists() and read_test_set(size).checksum() != made.checksum():
            differing.append(size)
    if differing:
        sys.exit(f"these differ from the sets that ship: {', '.join(differing)}")


if __name__ == "__main__":
    main()
