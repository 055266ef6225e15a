"""What a curve's `about` says of its run: its seed, and how its settings differ from other runs."""

from collections.abc import Mapping, Sequence
from typing import Any

from golf_agents.storage.curve_file import CurveData, as_json, differ

# These settings differ between the seeds of one learner, or change nothing that it learns.
_NO_BEARING = ("seed", "out", "device", "threads", "eval_deals", "points")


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


def _settings(curve: CurveData) -> dict[str, Any]:
    return _flat(_config(curve)) | {"track": curve.track, "count_cards": curve.settings.count_cards}


def differences(curves: Sequence[CurveData]) -> list[str]:
    """Return a warning if the curves differ in more than their seeds.

    The warning is the rest of a sentence that begins with their group's name.
    """
    runs = [_settings(curve) for curve in curves]
    shared = set.intersection(*map(set, runs)) if runs else set()
    bearing = (name for name in sorted(shared) if name.rpartition(".")[2] not in _NO_BEARING)
    names = [name for name in bearing if any(differ(run[name], runs[0][name]) for run in runs)]
    if not names:
        return []
    return [f"has runs that differ in {', '.join(names)}, and not only in their seeds"]


def shared_seeds(seeds: Sequence[int | None]) -> list[str]:
    """Return a warning if two runs of a group have the same seed."""
    for seed in seeds:
        if seed is not None and seeds.count(seed) > 1:
            return [f"has {seeds.count(seed)} runs with the seed {seed}, which are not independent"]
    return []
