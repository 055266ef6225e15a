"""A job's results on disk, a JSON line each as they arrive, so that a stopped job can go on."""

import base64
import contextlib
import hashlib
import json
import os
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from golf_agents.storage.files import Lock, check_writable, write_atomically, writing
from golf_agents.storage.tensor_files import check_format
from golf_env.errors import InputError, printable
from golf_env.system.folders import user_folder

FORMAT = 2  # each line has a check, which format 1 lacked
_LONGEST_HEADER = 1_000_000
_FORMAT_1_FIELDS = (
    {"outcomes", "seconds"},
    {"winnable", "min_strokes", "actions"},
    {"value", "action_values"},
)


def digest(content: object) -> str:
    data = content if isinstance(content, bytes) else json.dumps(content, sort_keys=True).encode()
    return hashlib.sha256(data).hexdigest()[:16]


def as_array(stored: str | np.ndarray, kind: Any) -> np.ndarray:
    """An array in a result is stored as text, without its type and shape."""
    return np.frombuffer(base64.b64decode(stored), kind) if isinstance(stored, str) else stored


def _as_text(array: np.ndarray) -> str:
    return base64.b64encode(array.tobytes()).decode()


def job_in(path: Path) -> Any:
    """Return the job that a file's first line names, or None."""
    with contextlib.suppress(OSError, ValueError, TypeError, KeyError), path.open("rb") as file:
        return json.loads(file.readline(_LONGEST_HEADER))["job"]
    return None


def _read_header(path: Path, file: BinaryIO, job: dict[str, Any]) -> int:
    """Return the file's format, if it is for this job."""
    try:
        header = dict(json.loads(file.readline(_LONGEST_HEADER)))
    except (ValueError, TypeError, RecursionError):
        raise InputError(f"{path} exists and is not a Golf results file") from None
    check_format(path, header.get("format"), FORMAT)
    stored = header.get("job")
    if isinstance(stored, dict) and "benchmark" in stored:
        # Format 1 has the package's version here.
        stored = stored | {"benchmark": True}
    if stored != job:
        raise InputError(
            f"{path} holds the results of another job, {json.dumps(stored)}; choose another file"
        )
    return header["format"]


def _checked_entry(line: bytes, job: dict[str, Any], version: int) -> tuple[str, Any] | None:
    with contextlib.suppress(ValueError, TypeError, KeyError, RecursionError):
        entry = json.loads(line)
        key = entry["key"]
        result = entry["result"]
        is_format_1 = version == 1 and len(entry) == 2 and isinstance(key, str)
        if is_format_1 and set(result) in _FORMAT_1_FIELDS:
            return key, result
        if entry["check"] == digest([job, key, result]):
            return key, result
    return None


def read_results(path: Path, job: dict[str, Any]) -> dict[str, Any]:
    """Return the results by key.

    Damaged lines are named in a warning, and passed over. A last line that was cut short is passed
    over too.
    """
    results: dict[str, Any] = {}
    if path.exists() and not path.is_file():
        raise InputError(f"{path} cannot hold results: it is not a plain file")
    if not path.exists() or not path.stat().st_size:
        return results

    damaged = []
    with path.open("rb") as file:
        version = _read_header(path, file, job)
        for number, line in enumerate(file, 2):
            if entry := _checked_entry(line, job, version):
                key, result = entry
                results[key] = result
            elif line.endswith(b"\n") and line.strip():
                damaged.append(number)

    if damaged:
        more = f" and {len(damaged) - 1:,} more" if len(damaged) > 1 else ""
        warnings.warn(
            f"{path} is damaged at line {damaged[0]}{more}; what was there is not used",
            stacklevel=2,
        )
    return results


class ResultsFile:
    is_usable = True

    def __init__(self, path: Path, job: dict[str, Any]) -> None:
        self.path = path.absolute()
        self._job = job
        self.earlier = read_results(path, job)
        check_writable(path)

    def announce(self, *prefixes: str) -> None:
        """Say how many earlier results can serve.

        If prefixes are given, only the results whose keys have one of them count.
        """
        if count := sum(key.startswith(prefixes or "") for key in self.earlier):
            message = f"Going on from the {count:,} results in {self.path}."
            print(printable(message), file=sys.stderr)

    def add(self, results: dict[str, Any]) -> None:
        entries = json.loads(json.dumps(results, default=_as_text)).items()  # as they will be read
        lines = [
            {"key": key, "result": result, "check": digest([self._job, key, result])}
            for key, result in entries
        ]
        with writing(self.path), Lock(self.path.resolve().with_name(".golf-results.lock")):
            if not self.path.exists() or not self.path.stat().st_size:
                write_atomically(self.path, json.dumps({"format": FORMAT, "job": self._job}) + "\n")
            with self.path.open("rb+") as file:
                # Another command may have begun the file since it was read.
                _read_header(self.path, file, self._job)
                file.seek(-1, os.SEEK_END)
                if file.read(1) != b"\n":
                    self._mend_last_line(file)
                file.write("".join(json.dumps(line) + "\n" for line in lines).encode())
                file.flush()
                os.fsync(file.fileno())

    @staticmethod
    def _mend_last_line(file: Any) -> None:
        file.seek(0)
        last = file.read().rpartition(b"\n")[2]
        try:
            json.loads(last)
            file.write(b"\n")
        except ValueError:
            file.truncate(file.seek(-len(last), os.SEEK_END))


class CachedResults(ResultsFile):
    """Results in the cache.

    If the cache cannot be used, the job goes on with a warning, and only cannot be resumed.
    """

    def __init__(self, name: str, job: dict[str, Any]) -> None:
        self.earlier = {}
        with self._giving_up():
            folder = Path(os.environ.get("GOLF_CACHE_DIR") or user_folder("cache"))
            folder.mkdir(parents=True, exist_ok=True)
            super().__init__(folder / name, job)

    def add(self, results: dict[str, Any]) -> None:
        if self.is_usable:
            with self._giving_up():
                super().add(results)

    @contextlib.contextmanager
    def _giving_up(self) -> Iterator[None]:
        try:
            yield
        except (OSError, InputError) as error:
            self.is_usable = False
            warnings.warn(
                f"this job cannot resume, because the cache cannot be used: {error}", stacklevel=2
            )
