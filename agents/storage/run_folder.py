"""A run's folder: its config, its checkpoint, and its weights with their metadata."""

import contextlib
import importlib.metadata
import os
import platform
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import filelock

from golf_agents.storage.config import DECISIONS, ENV_STEPS, Config, Duration, stored_config
from golf_agents.storage.files import Lock
from golf_agents.storage.scratch import is_scratch_file
from golf_agents.storage.tensor_files import (
    Tensors,
    checksum_of_tensors,
    read_document,
    read_tensors,
    write_document,
    write_tensors,
)
from golf_env.errors import InputError

FORMAT = 2  # of `config.json` and the weights' JSON; 2 adds the unit of a budget
WEIGHTS = "weights.safetensors"
CURVE = "curve.json"
_CONFIG = "config.json"
_CHECKPOINT = "checkpoint.safetensors"
_LOCK = ".lock"
_LIBRARIES = ("gymnasium", "numpy", "numba", "torch", "stable-baselines3", "sb3-contrib")


@dataclass
class History:
    steps: int = 0  # decisions
    games: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    env_steps: int | None = 0  # None for a run that began before these were counted
    # Each point has steps and seconds. It also has the number of games since the last point, with
    # their win_rate and mean_strokes.
    curve: list[dict[str, float]] = field(default_factory=list)

    @property
    def unit(self) -> str:
        """What the steps of the run's curve count."""
        return DECISIONS if self.env_steps is None else ENV_STEPS

    @property
    def curve_steps(self) -> int:
        return self.steps if self.env_steps is None else self.env_steps

    def where(self) -> dict[str, float]:
        """Return the first entries of a new point of `curve`."""
        if self.env_steps is None:
            return {"steps": self.steps}
        return {"steps": self.steps, "env_steps": self.env_steps}


@dataclass
class Run:
    folder: Path
    config: Config
    duration: Duration
    commands: list[str]  # the command that began the run, and each that resumed it
    # The durations that the run had before, which shaped its learning.
    earlier: list[Duration] = field(default_factory=list)
    is_new: bool = False

    @classmethod
    def open(cls, folder: Path) -> "Run":
        path = folder / _CONFIG
        if not path.is_file():
            raise InputError(f"{folder} is not a run's folder: it has no {_CONFIG}")
        saved = read_document(path, "learner", "config", "budget", "commands", newest=FORMAT)
        try:
            config = stored_config(saved)
            duration = Duration(**saved["budget"])
            return cls(folder, config, duration, list(saved["commands"]), _earlier(saved))
        except (InputError, TypeError) as error:
            raise InputError(f"{path} is damaged: {error}") from None

    def check_unused(self) -> None:
        if not self.folder.exists():
            return
        is_empty = self.folder.is_dir() and all(
            name == _LOCK or is_scratch_file(name) for name in os.listdir(self.folder)
        )
        if not is_empty:
            raise InputError(
                f"{self.folder} already exists; go on with --resume, or choose another --out"
            )

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        self.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock = Lock(self.folder / _LOCK).acquire(blocking=False)
        except filelock.Timeout:
            raise InputError(f"another process is training in {self.folder}") from None
        with lock:
            yield

    def _description(self) -> dict[str, Any]:
        packages = ("golf-solitaire-env", *_LIBRARIES)
        versions = {name: importlib.metadata.version(name) for name in packages}
        return {
            "format": FORMAT,
            "learner": self.config.learner,
            "config": asdict(self.config),
            "budget": asdict(self.duration),
            "earlier_budgets": list(map(asdict, self.earlier)),
            "commands": self.commands,
            "versions": {"python": platform.python_version()} | versions,
        }

    def write_config(self) -> None:
        write_document(self.folder / _CONFIG, self._description())

    def save(self, state: Tensors, weights: Tensors, history: History) -> None:
        write_tensors(self.folder / _CHECKPOINT, state, asdict(history))
        machine = {"machine": f"{platform.system()} {platform.machine()}, {os.cpu_count()} cores"}
        metadata = self._description() | machine | asdict(history)
        write_weights(self.folder / WEIGHTS, weights, metadata)

    def read_checkpoint(self) -> tuple[Tensors, History] | None:
        """Return the last checkpoint, or None if the run was stopped before its first."""
        if not (self.folder / _CHECKPOINT).exists() and not (self.folder / WEIGHTS).exists():
            return None
        state, notes = read_tensors(self.folder / _CHECKPOINT)
        notes.setdefault("env_steps", None)
        notes.pop("held_out", None)  # up to 0.4.0, a copy of the points in the weights' metadata
        return state, History(**notes)


def write_weights(path: Path, weights: Tensors, metadata: dict[str, Any]) -> None:
    """A kill can come between the two files, so the JSON goes last, and names its weights."""
    write_tensors(path, weights)
    checksum = {"tensors_sha256": checksum_of_tensors(weights)}
    write_document(path.with_suffix(".json"), metadata | checksum)


def _earlier(document: dict[str, Any]) -> list[Duration]:
    return [Duration(**each) for each in document.get("earlier_budgets", ())]


def check_numbers(place: str, entry: Any, *names: str) -> None:
    for name in names:
        value = entry.get(name) if isinstance(entry, dict) else None
        if not (isinstance(value, int | float) and 0 <= value < 1e18):
            raise InputError(f"{place} has no number for {name!r}")


def _as_point(stored: dict[str, Any]) -> dict[str, Any]:
    """Give a point of a run's history the form that it has in a curve."""
    figures = {name: value for name, value in stored.items() if name != "env_steps"}
    decisions = stored["steps"]
    steps = stored.get("env_steps", decisions)
    return figures | {"steps": steps, "extra": {"decisions": decisions}}


def read_metadata(weights: Path) -> dict[str, Any]:
    """Read the JSON beside a weights file, in one form whichever release wrote it.

    Its config is a `Config`, and its points are a curve's, with steps in its `unit`. `held_out` has
    the judged points of a run from 0.4.0 or earlier. A later run has those in its `curve.json`.
    """
    path = weights.with_suffix(".json")
    stored = read_document(path, "learner", "config", "curve", "budget", "versions", newest=FORMAT)
    metadata: dict[str, Any] = {"held_out": []} | stored
    try:
        budget = Duration(**metadata["budget"])
        check_numbers("it", metadata, "steps", "seconds")
        if budget.unit == ENV_STEPS:
            check_numbers("it", metadata, "env_steps")
        for point in (*metadata["curve"], *metadata["held_out"]):
            check_numbers("a point of its curve", point, "steps", "win_rate", "mean_strokes")
        return metadata | {
            "unit": DECISIONS if metadata.get("env_steps") is None else ENV_STEPS,
            "curve": list(map(_as_point, metadata["curve"])),
            "held_out": list(map(_as_point, metadata["held_out"])),
            "config": stored_config(metadata),
            "budget": budget,
            "versions": {**metadata["versions"]},
            "earlier_budgets": _earlier(metadata),
        }
    except (InputError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
