"""What a curve's `about` says of its run: its seed, and how its settings differ from other runs."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from golf_agents.storage.curve_file import CurveData, as_json, differ

# These settings say where and when a run took place, or change nothing that it learns.
_NO_BEARING = re.compile(
    r"seed|out|device|threads|eval_deals|points|name|id|date|comment|notes?|tags?"
    r"|((wandb|slurm)_)?(run|exp|experiment|job|trial|wandb)_?(name|id|index)?"
    r"|\w*(dir|directory|path|folder|timestamp|start_time|_log)"
)


def _flat(about: Mapping[str, Any]) -> dict[str, Any]:
    """Give each value a name such as `config.seed`."""
    flat: dict[str, Any] = {}
    for name, value in about.items():
        if isinstance(value, Mapping):
            flat |= {f"{name}.{inner}": each for inner, each in _flat(value).items()}
        else:
            flat[name] = value
    return flat


def _config(curve: CurveData) -> dict[str, Any]:
    about = as_json(curve.about)
    return about["config"] if isinstance(about.get("config"), Mapping) else about


def seed_of(curve: CurveData) -> int | None:
    seed = _config(curve).get("seed", curve.about.get("seed"))
    return seed if isinstance(seed, int) else None


def settings_of(curve: CurveData) -> dict[str, Any]:
    given = {"count_cards": curve.settings.count_cards, "illegal": curve.settings.illegal}
    return _flat(_config(curve)) | given | {"track": curve.track}


def differences(runs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return a warning if some runs differ in more than their seeds.

    Each run is given as its settings. Only those that are known for two runs can differ. The
    warning is the rest of a sentence that begins with their group's name.
    """
    names = []
    for name in sorted(set().union(*runs)):
        first, *others = [run[name] for run in runs if name in run]
        has_bearing = not _NO_BEARING.fullmatch(name.rpartition(".")[2].lower())
        if has_bearing and any(differ(first, other) for other in others):
            names.append(name)
    if not names:
        return []
    return [f"has runs that differ in {', '.join(names)}, and not only in their seeds"]


def shared_seeds(seeds: Sequence[int | None]) -> list[str]:
    """Return a warning if two runs of a group have the same seed."""
    for seed in seeds:
        if seed is not None and seeds.count(seed) > 1:
            return [f"has {seeds.count(seed)} runs with the seed {seed}, which are not independent"]
    return []
