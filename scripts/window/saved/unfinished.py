"""Games, rounds and races in progress: a JSON file for each, rewritten at every move.

A window holds a lock on its own file. If the window is killed, the system frees the lock, and
another window may resume the game.
"""

import contextlib
import json
import uuid
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, NamedTuple

import filelock

from golf_agents.storage.files import Lock, write_atomically
from golf_env.errors import InputError
from golf_scripts.window.game import Game
from golf_scripts.window.matches import HOLES, Finish, Match, Race, Round
from golf_scripts.window.saved.scores import Ending
from golf_scripts.window.saved.trouble import cannot_save
from golf_scripts.window.wording import cause_of

FORMAT = 2  # a game of format 1 lacks the fields of `Ending` that have defaults
_ABANDONED = "abandoned"  # a file whose name begins so comes back only when it is asked for
KEPT = 20  # how many abandoned games are kept. As many rounds are kept, and as many races.


class Saved(NamedTuple):
    path: Path
    when: str
    game: Game
    match: Match | None


def _encode(game: Game, match: Match | None) -> str:
    games = match.games if match else [game]
    endings = [Ending.from_game(each)._asdict() for each in games]
    content: dict[str, Any] = {"format": FORMAT, "games": endings, "undone": game.undone}
    if isinstance(match, Race):
        rival = match.rival._asdict() if match.rival else None
        content["race"] = {"opponent": match.opponent, "rival": rival}
    content["round"] = isinstance(match, Round)
    return json.dumps(content, indent=1)


def _decode(path: Path) -> Saved:
    content = json.loads(path.read_bytes())
    if content["format"] > FORMAT:
        raise OSError(f"it has format {content['format']}; upgrade golf-solitaire-env")

    scores = [Ending(**fields).checked() for fields in content["games"][:HOLES]]
    games = [score.replayed() for score in scores]
    games[-1].undone = [int(action) for action in content["undone"]]

    match: Match | None = Round(games) if content["round"] else None
    if race := content.get("race"):
        match = Race(str(race["opponent"]), games)
        if rival := race["rival"]:
            match.rival = Finish.from_stored(rival)
    return Saved(path, scores[-1].finished, games[-1], match)


def _lock_on(path: Path) -> Lock:
    return Lock(path.with_suffix(".lock"), timeout=0)


def _is_in_use(path: Path) -> bool:
    try:
        with _lock_on(path):
            return False
    except filelock.Timeout:
        return True


def _newest_first(paths: Iterable[Path]) -> list[Path]:
    written = {}
    for path in paths:
        with contextlib.suppress(OSError):  # another window has just taken it
            written[path] = path.stat().st_mtime_ns
    return sorted(written, key=lambda path: -written[path])


class Unfinished:
    """Trouble with the files goes to `tell`."""

    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self._folder = folder / "unfinished"
        self._tell = tell
        self.safe = True  # whether the last save worked
        self._path, self._lock = self._new_file()

    def _new_file(self) -> tuple[Path, Lock]:
        path = self._folder / f"{uuid.uuid4().hex}.json"
        return path, _lock_on(path)

    def save(self, game: Game, match: Match | None) -> None:
        self._write(self._path, _encode(game, match))

    def abandon(self, game: Game, match: Match | None) -> None:
        """Games, rounds and races are counted apart, so no number of games pushes a round out."""
        prefix = f"{_ABANDONED}-{match.kind if match else 'game'}-"
        self._write(self._folder / f"{prefix}{uuid.uuid4().hex}.json", _encode(game, match))
        for path in _newest_first(self._folder.glob(f"{prefix}*.json"))[KEPT:]:
            with contextlib.suppress(OSError):
                path.unlink()
                path.with_suffix(".lock").unlink()

    def _write(self, path: Path, content: str) -> None:
        try:
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._lock.is_locked:
                self._lock.acquire()
            write_atomically(path, content)
            self.safe = True
        except (OSError, InputError) as error:
            if self.safe:
                what = f"The game in progress cannot be saved in {self._folder}"
                self._tell(cannot_save(self._folder.parent, what, error))
            self.safe = False

    def clear(self) -> None:
        # If the file cannot be removed, it could not be saved either, and the player has been told.
        with contextlib.suppress(OSError):
            self._path.unlink()

    def close(self) -> None:
        """Leave this window's file, if it has one, for a later window."""
        self._lock.release()
        with contextlib.suppress(OSError):
            self._path.with_suffix(".lock").unlink()

    def waiting(self, with_abandoned: bool = True) -> list[Saved]:
        """The saved games that no window has open, the newest first."""
        found = []
        for path in _newest_first(self._folder.glob("[!.]*.json")):
            if path.name.startswith(_ABANDONED) and not with_abandoned:
                continue
            try:
                if not _is_in_use(path):
                    found.append(_decode(path))
            except FileNotFoundError:
                continue
            except OSError as error:
                self._tell(f"The unfinished game {path} cannot be opened: {cause_of(error)}.")
            except (ValueError, TypeError, LookupError, AttributeError):
                self._set_aside(path)
        return found

    def _set_aside(self, path: Path) -> None:
        try:
            kept = path.rename(path.with_name(f"{path.stem}-{uuid.uuid4().hex[:6]}.damaged"))
            self._tell(f"An unfinished game was damaged. It has been set aside as {kept}.")
        except OSError:
            self._tell(f"The unfinished game {path} is damaged.")

    def take(self, saved: Saved) -> Saved:
        """Make the saved game this window's own, and return it as its file now stands.

        The game that this window had before is left waiting.
        """
        path, lock = self._new_file()
        try:
            lock.acquire()
            with _lock_on(saved.path):
                saved.path.rename(path)
        except (filelock.Timeout, FileNotFoundError):
            raise InputError("Another window has taken up that game.") from None
        except OSError:
            # The game can be played in a read-only folder. The next save tells of the trouble.
            return saved

        saved.path.with_suffix(".lock").unlink(missing_ok=True)
        self.close()
        self._path = path
        self._lock = lock
        return _decode(path)
