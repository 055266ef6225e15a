"""People's own agents, named as `module:factory` or `file.py:factory`."""

import functools
import importlib.util
import inspect
import os
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from golf_agents.agent import Agent, foreign_code
from golf_agents.players.loading.recipe import as_agent
from golf_agents.players.origin import adapted
from golf_env.errors import InputError
from golf_env.variant import Variant

_loaded_folders: list[str] = []  # that `load` has brought onto this program's `sys.path`


class Factory:
    """A factory, which imports nothing until it is used.

    A `file.py` is read once, and its text travels with the factory to any process.
    """

    def __init__(self, name: str, variant: Variant) -> None:
        self.name = name
        self.variant = variant
        self._others_folders = set(_loaded_folders)
        self.place, _, self.attributes = name.rpartition(":")
        self.path = Path(self.place).resolve() if self.place.endswith(".py") else None
        if self.path and not self.path.is_file():
            raise InputError(f"cannot load {name}: there is no file {self.path}")
        self.source = self.path.read_bytes() if self.path else b""
        self._function: Callable[..., Any] | None = None

    def import_here(self) -> None:
        """Import the factory into the caller's program.

        Raise an error if that would mix up its modules with another folder's.
        """
        imported = dict(sys.modules)
        before = list(sys.path)
        if self.path:
            self._refuse_clashes(str(self.path.parent), imported)
        try:
            self._function = self._imported()
            added = [folder for folder in sys.path if folder not in before]
            for folder in added:
                self._refuse_clashes(folder, imported)
        except InputError:
            sys.path[:] = before
            name = self.path.stem if self.path else self.place
            if name not in imported:
                sys.modules.pop(name, None)
            raise
        _loaded_folders.extend(added)

    def _refuse_clashes(self, folder: str, imported: dict[str, ModuleType]) -> None:
        """Raise an error if a module in the folder has the name of another module.

        Python keeps one module of each name, and an agent may import a module as late as its last
        move.
        """
        stems = {path.stem for path in Path(folder).glob("[!_]*")}
        names = stems - sys.stdlib_module_names - {"golf_env"}
        taken = [
            (name, getattr(module, "__file__", None))
            for name, module in imported.items()
            if _top(name) in names
        ]
        taken += [(name, _file_of(name, other)) for other in _loaded_folders for name in names]

        for name, other in taken:
            if not other:
                continue
            own = _file_of(name, folder)
            if own and own != os.path.realpath(other):
                raise InputError(
                    f"cannot load {self.name}: its module {name} would be mixed up with {other}. "
                    f"Rename one of them, or give the name {self.name!r} to benchmark, "
                    "which plays it in its own process"
                )

    def function(self) -> Callable[..., Any]:
        """Return the function or class that makes the agent.

        Unless that was imported into the caller's program, this process serves only this factory.
        """
        if self._function is None:
            sys.path[:] = [folder for folder in sys.path if folder not in self._others_folders]
            # Python's bytecode misses an edit that comes within a second.
            sys.dont_write_bytecode = True
            self._function = self._imported()
        return self._function

    def _imported(self) -> Callable[..., Any]:
        try:
            importlib.invalidate_caches()
            if self.path:
                module = self._module_of_file(self.path)
            else:
                module = importlib.import_module(self.place)
            found: Any = functools.reduce(getattr, self.attributes.split("."), module)
        except (Exception, SystemExit) as error:  # importing runs the user's code
            raise InputError(f"cannot load {self.name}: {error!r}") from error
        if not callable(found):
            raise InputError(f"{self.name} must be a function or a class that makes an agent")
        if not self.path:
            file = vars(module).get("__file__") or ""
            if os.path.isfile(file):
                self.source = Path(file).read_bytes()
        return found

    def _module_of_file(self, path: Path) -> ModuleType:
        """Do as `import` would with the file's folder first on the path.

        If a library of the same name is already imported, the library keeps that name.
        """
        imported_from = getattr(sys.modules.get(path.stem), "__file__", None) or ""
        if os.path.realpath(imported_from) == str(path):
            return sys.modules[path.stem]
        sys.path.insert(0, str(path.parent))
        spec: Any = importlib.util.spec_from_file_location(path.stem, path)
        module = importlib.util.module_from_spec(spec)
        sys.modules.setdefault(path.stem, module)
        exec(compile(self.source, path, "exec", dont_inherit=True), vars(module))
        return module

    def takes(self, keyword: str) -> bool:
        function = self.function()
        try:
            parameters = inspect.signature(function).parameters
        except ValueError:
            return False
        takes_any = any(each.kind is each.VAR_KEYWORD for each in parameters.values())
        return keyword in parameters or takes_any

    def __call__(self, seed: int) -> Agent:
        # The full size is not passed on, so that a factory's own parameter `size` keeps its meaning
        # on the full size.
        offered = self.variant.as_stored() | {"seed": seed}
        keywords = {keyword: value for keyword, value in offered.items() if self.takes(keyword)}
        with foreign_code(self.name):
            made = self.function()(**keywords)
            return adapted(as_agent(made, f"{self.name} returned"), self.variant)


def _top(name: str) -> str:
    return name.partition(".")[0]


def _file_of(name: str, folder: str) -> str | None:
    """The file from which that folder would give the module of this name, if any."""
    stem = os.path.realpath(os.path.join(folder, *name.split(".")))
    files = (os.path.join(stem, "__init__.py"), f"{stem}.py")
    return next(filter(os.path.isfile, files), None)
