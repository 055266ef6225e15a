"""A language model's transcript: a file of prompts and replies, so that no reply is paid for twice.

A reply is stored under its prompt and the number of times that the work had asked that prompt. So a
rerun repeats the stopped work exactly, and a model that samples still gives a fresh reply each
time.
"""

import sys
import time
import uuid
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from golf_agents.storage.results_file import CachedResults, ResultsFile, digest, job_in
from golf_env.errors import InputError, printable


def open_replies(path: Path, name: str) -> ResultsFile:
    """Open a file of this model's replies.

    A file that an unnamed model began belongs to the first name that opens it.
    """
    is_unnamed = path.is_file() and job_in(path) == {"replies": None}
    file = ResultsFile(path, {"replies": None if is_unnamed else name})
    if is_unnamed and "name" not in file.earlier:
        file.earlier["name"] = name
        file.add({"name": name})
    owner = file.earlier.get("name", name)
    if owner != name:
        raise InputError(
            f"{path} holds the replies of {owner!r}, not of {name!r}; choose another file"
        )
    return file


class Transcript:
    """The replies of one piece of work.

    If the user gives no file, the replies go to a new file in the cache.
    """

    def __init__(self, name: str | None, file: ResultsFile | None) -> None:
        new = f"replies-{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}.jsonl"
        self._name = name
        self._file = file or CachedResults(new, {"replies": name})
        self._times: Counter[str] = Counter()
        self._has_said = False

    def __str__(self) -> str:
        """How to go on after an error, or nothing if no reply is kept."""
        if not (self._file.earlier and self._file.is_usable):
            return ""
        name = "a name" if self._name is None else f"name={self._name!r}"
        return (
            "to go on from the replies so far, "
            f"give TextAgent {name} and replies='{self._file.path}'"
        )

    def replies(
        self, prompts: list[str], ask: Callable[[list[str]], Iterator[str | None]], batch_size: int
    ) -> list[str]:
        """Return a reply to each prompt, and ask only for those that the file lacks.

        A reply of None may come from an outage, so it is not kept. It is returned as an empty
        reply.
        """
        asked = {}
        for prompt in prompts:
            mark = digest(prompt)
            self._times[mark] += 1
            asked[f"{mark} {self._times[mark]}"] = prompt

        kept = self._file.earlier
        missing = [key for key in asked if kept.get(key) is None]
        for first in range(0, len(missing), batch_size):
            keys = missing[first : first + batch_size]
            fresh: dict[str, Any] = {}
            try:
                for key, reply in zip(keys, ask([asked[key] for key in keys]), strict=True):
                    if reply is not None:
                        fresh[key] = {"prompt": asked[key], "reply": reply}
            finally:
                kept |= fresh
                self._file.add(fresh)
            self._say_where()
        return [_reply_in(kept.get(key)) for key in asked]

    def _say_where(self) -> None:
        """Name a new file as soon as there is one, since a killed process raises no error."""
        if isinstance(self._file, CachedResults) and str(self) and not self._has_said:
            self._has_said = True
            print(printable(f"If this work is stopped, then {self}."), file=sys.stderr)


def _reply_in(stored: Any) -> str:
    if isinstance(stored, dict):
        return stored["reply"]
    # Release 0.4.0 stored a reply alone, without its prompt.
    return stored or ""
