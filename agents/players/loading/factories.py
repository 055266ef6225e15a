"""People's own agents, named as `module:factory` or `file.py:factory`."""

import contextlib
import functools
import importlib
import inspect
import re
import sys
import uuid
from collections.abc import Callable, Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from golf_agents.agent import Agent, foreign_code
from golf_agents.players.loading.file_watch import Files, read_imports, watching
from golf_agents.players.loading.origin import adapted, sha256
from golf_agents.players.text.agent import TextAgent
from golf_env.errors import InputError
from golf_env.variant import Variant

FACTORY_NAME = re.compile(r"([^\W\d][\w.]*|.+\.py):([^\W\d][\w.]*)", re.DOTALL)


class _Neighbours:
    """Lets a file import the modules beside it.

    Each factory imports its own copies. So two folders may each hold a `model.py`, an edited one is read
    anew, and every factory is seen to read what it uses.
    """

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._before: set[str] = set()
        self._modules: dict[str, ModuleType] = {}  # the factory's own, while another has its turn

    def turn_to(self, folder: Path, modules: dict[str, ModuleType]) -> None:
        if modules is self._modules:
            return
        if old := self._folder:
            own = [name for name in sys.modules.keys() - self._before if self._lies_in(old, name)]
            self._modules.update({name: sys.modules.pop(name) for name in own})
            with contextlib.suppress(ValueError):
                sys.path.remove(str(old))
        self._folder, self._modules, self._before = folder, modules, set(sys.modules)
        sys.modules.update(modules)
        sys.path.insert(0, str(folder))

    @staticmethod
    def _lies_in(folder: Path, name: str) -> bool:
        top, details = name.partition(".")[0], getattr(sys.modules[name], "__dict__", {})
        place = Path(details.get("__file__") or next(iter(details.get("__path__", ())), ""))
        return top != "golf_env" and (place == folder / f"{top}.py" or place.is_relative_to(folder / top))


_neighbours = _Neighbours()


@functools.lru_cache(maxsize=16)
def _memory_of(token: str) -> dict[str, Any]:
    """What this process has of one factory, however many copies of it arrive."""
    return {"files": {}, "modules": {}}


class Factory:
    """A file is read once. Each process that gets a copy executes that text, once."""

    def __init__(self, name: str, variant: Variant) -> None:
        self._name, self._variant = name, variant
        self._place, _, self.attributes = name.rpartition(":")
        self.path = Path(self._place).absolute() if self._place.endswith(".py") else None
        self._token, self.source = uuid.uuid4().hex, b""
        self._find()

    @contextlib.contextmanager
    def running(self) -> Iterator[Files]:
        """Its code runs in here. This yields the files that it has read in this process, the block's too."""
        kept = _memory_of(self._token)
        if self.path:
            _neighbours.turn_to(self.path.resolve().parent, kept["modules"])
        with watching(kept["files"], self._name):
            yield kept["files"]

    def _find(self) -> Callable[..., Any]:
        kept = _memory_of(self._token)
        if "function" not in kept:
            try:
                module = self._module()
                with self.running():
                    read_imports(module, self.source)
                found: Any = functools.reduce(getattr, self.attributes.split("."), module)
            except (Exception, SystemExit) as error:  # importing runs the user's code
                raise InputError(f"cannot load {self._name}: {error!r}") from error
            if not callable(found):
                raise InputError(f"{self._name} must be a function or a class that makes an agent")
            kept["function"] = found
        return kept["function"]

    def _module(self) -> ModuleType:
        importlib.invalidate_caches()
        if self.path is None:
            with self.running():
                module = importlib.import_module(self._place)
            self.source = Path(module.__file__).read_bytes() if module.__file__ else b""
            return module
        self.source = self.source or self.path.read_bytes()
        module = ModuleType(self.path.stem)
        module.__file__ = str(self.path.resolve())
        with self.running():
            if getattr(sys.modules.get(module.__name__, module), "__file__", None) == module.__file__:
                sys.modules[module.__name__] = module
            exec(compile(self.source, module.__file__, "exec", dont_inherit=True), vars(module))
        return module

    def takes(self, keyword: str) -> bool:
        function = self._find()
        try:
            parameters = inspect.signature(function).parameters
        except ValueError:
            return False
        return keyword in parameters or any(each.kind is each.VAR_KEYWORD for each in parameters.values())

    def __call__(self, **more: Any) -> Any:
        # The full size goes unsaid, so that a factory's own parameter `size` keeps its meaning there.
        keywords = {
            keyword: value
            for keyword, value in (self._variant.as_stored() | more).items()
            if self.takes(keyword)
        }
        with self.running(), foreign_code(self._name):
            agent = adapted(as_agent(self._find()(**keywords), f"{self._name} returned"), self._variant)
        if isinstance(agent, TextAgent):
            agent.identity = agent.name or f"{self._name} {sha256(self.source)}"
        return agent


def as_agent(given: object, role: str) -> Agent:
    """Take an object with `act`, or a Stable-Baselines3 model or policy."""
    if isinstance(given, Agent) and not isinstance(given, type):
        return given
    is_sb3s = any(kind.__module__.startswith("stable_baselines3.") for kind in type(given).__mro__)
    if is_sb3s and hasattr(given, "predict"):
        from golf_agents.players.loading.sb3 import from_model

        return from_model(given)
    if isinstance(given, type):
        raise InputError(f"{role} the class {given.__name__}, where an agent made from it is needed")
    raise InputError(f"{role} {type(given).__name__}, which has no act(obs, mask) method")
