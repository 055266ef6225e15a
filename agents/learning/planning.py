"""Turn the flags of `golf train` into runs. It needs no torch, so that a mistake fails at once."""

import itertools
import json
import os
import tomllib
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from golf_agents.storage.config import Duration, config_from, stored_config
from golf_agents.storage.run_folder import Run
from golf_agents.storage.tensor_files import check_format
from golf_env.errors import InputError, check_whole

DEFAULT_MINUTES = 10
MAX_SEEDS = 1000
_MAX_CONFIG_BYTES = 200_000_000  # a run's own may hold a million starts

Place = str | os.PathLike[str]


def _once_each(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for key, value in pairs:
        if (name := key.strip().lstrip("-").replace("-", "_")) in settings:
            raise InputError(f"it has {name!r} twice")
        settings[name] = value
    return settings


def read_settings(path: Path, learner: str) -> dict[str, Any]:
    """Read TOML or JSON that names flags, or another run's `config.json`."""
    try:
        with path.open("rb") as file:
            content = file.read(_MAX_CONFIG_BYTES + 1)
        if len(content) > _MAX_CONFIG_BYTES:
            raise InputError(f"it is over {_MAX_CONFIG_BYTES // 10**6} MB")
        text = content.decode(json.detect_encoding(content), "replace")
        is_json = text.lstrip().startswith("{")
        settings = (
            json.loads(text, object_pairs_hook=_once_each)
            if is_json
            else _once_each(tomllib.loads(text).items())
        )
        if settings.get("learner", learner) != learner:
            raise InputError(f"it is for the learner {settings['learner']!r}, not {learner!r}")
        if "format" in settings:
            check_format(path, settings["format"])
            return asdict(stored_config(settings)) | {name: n for name, n in settings["budget"].items() if n}
        settings.pop("learner", None)
        config_from(
            learner, {name: value for name, value in settings.items() if name not in ("minutes", "steps")}
        )
        return settings
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (json.JSONDecodeError, tomllib.TOMLDecodeError) as error:
        raise InputError(f"{path} must be TOML or JSON: {error}") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError) as error:
        raise InputError(f"{path}: {error}") from None


def _checked_seeds(seeds: Iterable[int]) -> list[int]:
    if isinstance(seeds, str) or not isinstance(seeds, Iterable):
        raise InputError(f"seeds must be numbers, such as range(1, 6), not {seeds!r}")
    numbers = [check_whole("seed", seed, 0) for seed in itertools.islice(seeds, MAX_SEEDS + 1)]
    if not 0 < len(set(numbers)) == len(numbers) <= MAX_SEEDS:
        raise InputError(f"give from 1 to {MAX_SEEDS:,} seeds, all different")
    return numbers


def _resumed(
    folder: Path, learner: str, given: dict[str, Any], duration: Duration | None, command: str
) -> Run:
    saved = Run.open(folder)
    kept = vars(saved.config) | {"learner": saved.config.learner}
    wanted = {"learner": learner} | (
        vars(config_from(learner, vars(saved.config) | given)) if learner == kept["learner"] else {}
    )
    for name, value in wanted.items():
        if value != kept[name] and name != "device":
            raise InputError(
                f"{folder} has {name}={kept[name]!r:.80}, and a resumed run cannot change it to {value!r:.80}"
            )
    config = replace(saved.config, device=wanted["device"])
    earlier = [*saved.earlier, saved.duration] if duration not in (None, saved.duration) else saved.earlier
    return Run(folder, config, duration or saved.duration, [*saved.commands, command], earlier)


def plan_runs(
    learner: str,
    given: dict[str, Any],
    command: str,
    out: Place | None = None,
    resume: Place | None = None,
    config: Place | None = None,
    seeds: Iterable[int] | None = None,
) -> list[Run]:
    """`given` holds settings, `minutes` and `steps`, and overrides `config`. Seed `n` goes in `OUT-n`."""
    if out is not None and resume is not None:
        raise InputError("give out or resume, not both")
    if seeds is not None and "seed" in given:
        raise InputError("give seed or seeds, not both")
    read = {} if config is None else read_settings(Path(config), learner)
    timing = given if given.keys() & {"minutes", "steps"} else read
    duration = (
        Duration(timing.get("minutes"), timing.get("steps")) if timing.keys() & {"minutes", "steps"} else None
    )
    settings = {name: value for name, value in (read | given).items() if name not in ("minutes", "steps")}
    each: dict[str, Any] = (
        {"": {}} if seeds is None else {f"-{seed}": {"seed": seed} for seed in _checked_seeds(seeds)}
    )
    if resume is not None:
        return [
            _resumed(Path(f"{Path(resume)}{end}"), learner, settings | own, duration, command)
            for end, own in each.items()
        ]
    first = config_from(learner, settings)
    names = (f"runs/{learner}-{first.variant.key}-{number}" for number in itertools.count(1))
    stem = Path(
        out
        if out is not None
        else next(name for name in names if not any(os.path.exists(name + end) for end in each))
    )
    duration = duration or Duration(minutes=DEFAULT_MINUTES)
    runs = [
        Run(Path(f"{stem}{end}"), replace(first, **own), duration, [command], is_new=True)
        for end, own in each.items()
    ]
    for run in runs:
        run.check_unused()
    return runs
