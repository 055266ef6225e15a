"""The folder in which a curve is written, with the copies of what the curve has dropped."""

import os
import uuid
from pathlib import Path
from typing import Any

from golf_agents.storage.curve_file import CurveData, as_json, read_curve
from golf_agents.storage.files import write_atomically
from golf_agents.storage.run_folder import CURVE
from golf_env.errors import InputError


class CurveFolder:
    """A curve that is kept in memory has a folder of None, in which nothing is stored."""

    def __init__(self, folder: str | os.PathLike[str] | None) -> None:
        self.name = os.fspath(folder or "")
        self.path = None if folder is None else Path(folder).absolute()
        self.about: dict[str, Any] = {}  # as it was last read or written
        self._last_seen = self._content()

    @property
    def has_curve(self) -> bool:
        return bool(self._last_seen)

    def _content(self) -> bytes:
        if not self.path:
            return b""
        file = self.path / CURVE
        return file.read_bytes() if file.is_file() else b""

    def read(self) -> CurveData | None:
        if not (self.path and self.has_curve):
            return None
        curve = read_curve(self.path / CURVE)
        self.about = as_json(curve.about)
        return curve

    def check_unchanged(self) -> None:
        if self._content() not in (b"", self._last_seen):
            raise InputError(
                f"another curve has written to {self.name} since this curve opened it; "
                "give each run a folder of its own"
            )

    def set_aside(self, curve: CurveData, label: str) -> str:
        """Keep a copy of the curve, and return the end of a warning that says where it is."""
        if not self.path:
            return ""
        file = self.path / f"curve-{label}-{uuid.uuid4().hex[:6]}.json"
        write_atomically(file, curve.as_text())
        return f"; it is kept as it was in {file}"

    def write(self, curve: CurveData) -> None:
        if not self.path:
            return
        text = curve.as_text()
        write_atomically(self.path / CURVE, text)
        self._last_seen = text.encode()
        self.about = as_json(curve.about)
