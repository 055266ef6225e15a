"""Turn the flags of `golf train` into runs. It needs no torch, so that a mistake fails at once."""

import itertools
import json
import math
import os
import tomllib
from collections.abc import Collection, Iterable, Iterator
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from golf_agents.jobs.workers import MAX_JOBS
from golf_agents.storage.config import (
    ENV_STEPS,
    Duration,
    checked_settings,
    config_from,
    stored_config,
)
from golf_agents.storage.run_folder import FORMAT, Run
from golf_agents.storage.tensor_files import check_format
from golf_env.boards.deal_lists import deal_ranges, refuse_a_count
from golf_env.boards.deals import MAX_STARTS
from golf_env.errors import InputError, check_whole

DEFAULT_MINUTES = 10
MAX_SEEDS = 1000

FLAGS = ("minutes", "steps", "out", "resume", "seeds", "jobs")  # all but the learner's own settings
_EITHER = (("minutes", "steps"), ("out", "resume"), ("seed", "seeds"))

Place = str | os.PathLike[str]


class Plan(NamedTuple):
    runs: list[Run]
    seeds: list[int] | None  # if they were asked for as a list
    jobs: int


def read_settings(path: Path, learner: str) -> dict[str, Any]:
    """Read TOML or JSON that names flags, or another run's `config.json`."""
    try:
        content = path.read_bytes()
        text = content.decode(json.detect_encoding(content), "replace")
        given = json.loads(text) if text.lstrip().startswith("{") else tomllib.loads(text)
        settings = {name.lstrip("-").replace("-", "_"): value for name, value in given.items()}
        if len(settings) < len(given):
            raise InputError("it has one setting twice, in two spellings")
        if settings.get("learner", learner) != learner:
            raise InputError(f"it is for the learner {settings['learner']!r}, not {learner!r}")

        if "format" in settings:
            check_format(path, settings["format"], FORMAT)
            return asdict(stored_config(settings)) | {"budget": Duration(**settings["budget"])}

        settings.pop("learner", None)
        if not settings:
            raise InputError("it has no settings; leave --config out to train with the defaults")
        flags = {name: settings.pop(name) for name in FLAGS if name in settings}
        _check_flags(flags | {"seed": settings.get("seed")})
        return checked_settings(learner, settings) | flags
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} must be TOML or JSON: {error}") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def _check_flags(flags: dict[str, Any]) -> None:
    for one, other in _EITHER:
        if flags.get(one) is not None and flags.get(other) is not None:
            raise InputError(f"give {one} or {other}, not both")
    for name in ("out", "resume"):
        if not isinstance(flags.get(name, ""), str | os.PathLike):
            raise InputError(f"{name} must be a folder's path, not {flags[name]!r}")
    _duration(flags)


def _duration(flags: dict[str, Any]) -> Duration | None:
    if "minutes" not in flags and "steps" not in flags:
        return None
    return Duration(flags.get("minutes"), flags.get("steps"), ENV_STEPS)


def _checked_seeds(seeds: Any) -> list[int]:
    if isinstance(seeds, str):
        refuse_a_count(seeds, "seed")
        seeds = itertools.chain(*deal_ranges(seeds, "seed", first=0, limit=math.inf))
    if isinstance(seeds, bytes | bytearray) or not isinstance(seeds, Iterable):
        raise InputError(f'seeds must be numbers, such as [1, 2, 3] or "1-5", not {seeds!r}')
    numbers = [check_whole("seed", seed, 0) for seed in itertools.islice(seeds, MAX_SEEDS + 1)]
    if not 0 < len(set(numbers)) == len(numbers) <= MAX_SEEDS:
        raise InputError(f"give from 1 to {MAX_SEEDS:,} seeds, all different")
    return numbers


def _not_empty(starts: Any) -> Any:
    """Refuse empty starts.

    In a stored config, empty starts mean random deals. But a caller who gives empty starts has made
    a mistake.
    """
    if isinstance(starts, Iterator):
        starts = list(itertools.islice(starts, MAX_STARTS + 1))
    refuse_a_count(starts)
    if np.iterable(starts) and next(iter(starts), None) is None:
        raise InputError("starts holds no deals or boards; leave it out to train on random deals")
    return starts


def _resumed(
    folder: Path, learner: str, given: dict[str, Any], duration: Duration | None, command: str
) -> Run:
    saved = Run.open(folder)
    kept = vars(saved.config) | {"learner": saved.config.learner}
    wanted: dict[str, Any] = {"learner": learner}
    if learner == kept["learner"]:
        wanted |= vars(config_from(learner, vars(saved.config) | given))
    for name, value in wanted.items():
        if value != kept[name] and name != "device":
            raise InputError(
                f"{folder} has {name}={kept[name]!r:.80}, "
                f"and a resumed run cannot change it to {value!r:.80}"
            )

    config = replace(saved.config, device=wanted["device"])
    # A run keeps its own unit.
    duration = replace(duration or saved.duration, unit=saved.duration.unit)
    earlier = [*saved.earlier, saved.duration] if duration != saved.duration else saved.earlier
    return Run(folder, config, duration, [*saved.commands, command], earlier)


def plan_runs(
    learner: str, given: dict[str, Any], command: str, config: Place | None = None
) -> Plan:
    """`given` holds flags and settings, and overrides `config`. Seed `n` goes in `OUT-n`."""
    _check_flags(given)
    if "starts" in given:
        given = given | {"starts": _not_empty(given["starts"])}
    read = {} if config is None else read_settings(Path(config), learner)
    budget = read.pop("budget", None)  # another run's duration, in that run's unit
    overridden = {name for pair in _EITHER if given.keys() & pair for name in pair}
    settings = {name: value for name, value in read.items() if name not in overridden} | given

    flags = {name: settings.pop(name) for name in FLAGS if name in settings}
    seeds = _checked_seeds(flags["seeds"]) if "seeds" in flags else None
    duration = _duration(flags) or budget
    jobs = check_whole("jobs", flags.get("jobs", 1), 1, MAX_JOBS)
    # Each run's own settings, by the ending of its folder's name.
    endings: dict[str, Any] = {f"-{seed}": {"seed": seed} for seed in seeds} if seeds else {"": {}}

    runs: list[Run] = []
    if "resume" in flags:
        stem = Path(flags["resume"])
        for ending, own in endings.items():
            folder = Path(f"{stem}{ending}")
            runs.append(_resumed(folder, learner, settings | own, duration, command))
        return Plan(runs, seeds, jobs)

    first = config_from(learner, settings)
    if "out" in flags:
        stem = Path(flags["out"])
    else:
        stem = _unused_stem(f"runs/{learner}-{first.variant.key}", endings)
    duration = duration or Duration(minutes=DEFAULT_MINUTES, unit=ENV_STEPS)
    for ending, own in endings.items():
        folder = Path(f"{stem}{ending}")
        runs.append(Run(folder, replace(first, **own), duration, [command], is_new=True))
    for run in runs:
        run.check_unused()
    return Plan(runs, seeds, jobs)


def _unused_stem(prefix: str, endings: Collection[str]) -> Path:
    """Return the first `PREFIX-n` that does not exist with any of the endings."""
    number = 1
    while any(os.path.exists(f"{prefix}-{number}{ending}") for ending in endings):
        number += 1
    return Path(f"{prefix}-{number}")
