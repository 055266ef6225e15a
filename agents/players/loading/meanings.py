"""What a name stands for. It stands for one thing, or it is refused."""

import os
import re
import zipfile
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from golf_agents.data import REFERENCES
from golf_agents.storage.run_folder import CURVE, WEIGHTS
from golf_env.errors import InputError

BASELINES = ("random", "greedy", "chain")
FAST_AGENTS = (*BASELINES, "ppo", "expert")
NAMES = (*FAST_AGENTS, "optimal")
# Before a name, this means the agent or reference that ships, whatever files there are.
BUILT_IN = "built-in:"
_FACTORY = re.compile(r"([^\W\d][\w.]*|.+\.py):([^\W\d][\w.]*)", re.DOTALL)

Kind = Enum("Kind", "BUILT_IN REFERENCE WEIGHTS ZIP CURVE FACTORY")
_KIND_BY_SUFFIX = {".json": Kind.CURVE, ".safetensors": Kind.WEIGHTS}


class Meaning(NamedTuple):
    kind: Kind
    place: str  # a name that ships, a file, or a factory
    budget: int | None = None


def built_in(names: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(BUILT_IN + name for name in names)


def meanings_of(given: str | os.PathLike[str]) -> dict[str, Meaning]:
    """Return all that a name could mean, each under a name that means nothing else.

    A path object is always taken as a path.
    """
    name = os.fspath(given)
    budget = None
    with_budget = re.fullmatch(r"(.+)@(\d{1,9})", name)
    if with_budget and not os.path.exists(name):
        name = with_budget[1]
        budget = int(with_budget[2])

    found: dict[str, Meaning] = {}
    bare = name.removeprefix(BUILT_IN) if isinstance(given, str) else ""
    if bare in (*NAMES, *REFERENCES):
        kind = Kind.BUILT_IN if bare in NAMES else Kind.REFERENCE
        found[BUILT_IN + bare] = Meaning(kind, bare, budget)

    # A run's folder has both files, and it stands for its weights, so those come last.
    for file, kind in ((CURVE, Kind.CURVE), (WEIGHTS, Kind.WEIGHTS)):
        path = os.path.join(name, file)
        if os.path.isfile(path):
            found[os.path.join(name, "")] = Meaning(kind, path, budget)

    if os.path.isfile(name) and (not found or zipfile.is_zipfile(name)):
        kind = _KIND_BY_SUFFIX.get(Path(name).suffix, Kind.ZIP)
        found[os.path.join(os.curdir, name)] = Meaning(kind, name, budget)

    # Stable-Baselines3 adds `.zip` when it saves, so people often leave it off.
    if os.path.isfile(f"{name}.zip") and (isinstance(given, str) or not found):
        found[f"{name}.zip"] = Meaning(Kind.ZIP, f"{name}.zip", budget)

    if not found and _FACTORY.fullmatch(name):
        found[name] = Meaning(Kind.FACTORY, name, budget)
    return found


def meaning_of(given: str | os.PathLike[str]) -> Meaning:
    name = os.fspath(given)
    found = meanings_of(given)
    if len(found) > 1:
        raise InputError(f"{name} is ambiguous; write {' or '.join(found)}")
    if os.path.isdir(name) and not found:
        raise InputError(f"{name} holds no run and no curve: it has neither {WEIGHTS} nor {CURVE}")
    if not found:
        raise InputError(
            f"there is no agent, run or file {name!r}; give one of {', '.join(NAMES)}, "
            "or a run's folder, a Stable-Baselines3 .zip or file.py:factory"
        )
    return found.popitem()[1]


def names_a_file(name: str) -> bool:
    """Whether it is the path of a run, a curve, weights, a zip or a factory."""
    if ".py:" in name:
        path = Path(name.partition(".py:")[0] + ".py")
    else:
        path = Path(re.sub(r"@\d+$", "", name))
    is_agents = path.suffix in (".zip", ".safetensors", ".py")
    files = [path] if is_agents else [path / WEIGHTS, path / CURVE]
    return name not in NAMES and any(map(os.path.isfile, files))
