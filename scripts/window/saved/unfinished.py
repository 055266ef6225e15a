"""Games, rounds and races in progress: a JSON file for each, rewritten at every move.

A window holds a lock on its own file. The system frees it if the window is killed, and another may resume it.
"""

import contextlib
import json
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from golf_agents.storage.files import write_atomically
from golf_env.errors import InputError
from golf_scripts.window.game import Game
from golf_scripts.window.matches import HOLES, Finish, Match, Race, Round
from golf_scripts.window.saved.record import Score

FORMAT = 1
_ABANDONED = "abandoned.json"  # only the latest is kept, and it comes back only when it is asked for


class Saved(NamedTuple):
    path: Path
    when: str
    game: Game
    match: Match | None

    @property
    def abandoned(self) -> bool:
        return self.path.name == _ABANDONED


def _encode(game: Game, match: Match | None) -> str:
    games = [Score.from_game(each)._asdict() for each in (match.games if match else [game])]
    content: dict[str, Any] = {"format": FORMAT, "games": games, "undone": game.undone}
    if isinstance(match, Race):
        content["race"] = {"opponent": match.opponent, "rival": match.rival and match.rival._asdict()}
    return json.dumps(content | {"round": isinstance(match, Round)}, indent=1)


def _decode(path: Path) -> Saved:
    content = json.loads(path.read_bytes())
    if content["format"] > FORMAT:
        raise OSError(f"it has format {content['format']}; upgrade golf-solitaire-env")
    scores = [Score(**fields).checked() for fields in content["games"][:HOLES]]
    games = [score.replayed() for score in scores]
    games[-1].undone = [int(action) for action in content["undone"]]
    match: Match | None = Round(games) if content["round"] else None
    if race := content.get("race"):
        match = Race(str(race["opponent"]), games)
        if rival := race["rival"]:
            match.rival = Finish(
                match.opponent, int(rival["cleared"]), int(rival["draws"]), float(rival["seconds"])
            )
    return Saved(path, scores[-1].finished, games[-1], match)


def _lock_on(path: Path) -> filelock.BaseFileLock:
    return filelock.FileLock(path.with_suffix(".lock"), timeout=0)


class Unfinished:
    """Trouble with the files goes to `tell`."""

    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self._folder, self._tell = folder / "unfinished", tell
        self.safe = True  # whether the last save worked
        self._path, self._lock = self._new_file()

    def _new_file(self) -> tuple[Path, filelock.BaseFileLock]:
        path = self._folder / f"{uuid.uuid4().hex}.json"
        return path, _lock_on(path)

    def save(self, game: Game, match: Match | None, abandoned: bool = False) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
            write_atomically(self._folder / _ABANDONED if abandoned else self._path, _encode(game, match))
            self.safe = True
        except (OSError, InputError) as error:
            if self.safe:
                self._tell(f"The game in progress cannot be saved in {self._folder}: {error}")
            self.safe = False

    def clear(self) -> None:
        with contextlib.suppress(OSError):  # then it could not be saved either, and that has been told
            self._path.unlink()

    def close(self) -> None:
        """Leave this window's file, if it has one, for a later window."""
        self._lock.release()
        with contextlib.suppress(OSError):
            self._path.with_suffix(".lock").unlink()

    def waiting(self) -> list[Saved]:
        """Those that no window has open, the newest first."""
        found = []
        for path in self._folder.glob("[!.]*.json"):
            try:
                with _lock_on(path):
                    found.append((path.stat().st_mtime_ns, _decode(path)))
            except (filelock.Timeout, FileNotFoundError):
                continue
            except OSError as error:
                self._tell(f"The unfinished game {path} cannot be opened: {error}")
            except (ValueError, TypeError, LookupError, AttributeError):
                kept = path.rename(path.with_name(f"{path.stem}-{uuid.uuid4().hex[:6]}.damaged"))
                self._tell(f"An unfinished game was damaged. It has been set aside as {kept}.")
        return [saved for _, saved in sorted(found, key=lambda pair: -pair[0])]

    def take(self, saved: Saved) -> Saved:
        """Make it this window's own, as it now stands, and leave the window's last one waiting."""
        path, lock = self._new_file()
        try:
            lock.acquire()
            with _lock_on(saved.path):
                saved.path.rename(path)
        except (filelock.Timeout, FileNotFoundError):
            raise InputError("Another window has taken up that game.") from None
        saved.path.with_suffix(".lock").unlink(missing_ok=True)
        self.close()
        self._path, self._lock = path, lock
        return _decode(path)
