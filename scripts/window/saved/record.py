"""The record of finished games, of the help had on each deal, and the settings: one SQLite file.

`PRAGMA user_version` is its format. Each use opens the file afresh under a lock, so windows can share it.
"""

import contextlib
import json
import math
import os
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import filelock
import platformdirs

from golf_env.boards.board import Board
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.drawing.card_art import BACKS, DEFAULT_BACK
from golf_env.errors import InputError
from golf_env.rules import RULES
from golf_env.variant import Variant
from golf_scripts.window.game import AIDS, Deal, Game

_WAIT_SECONDS = 3
# Each script brings the file to the next format. A new file takes them all.
_UPGRADES = (
    """
    CREATE TABLE settings (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE games (
        id, finished, player, deal, rules, forced_play, strokes, points, draws, seconds,
        used_hints, used_backup, board, actions
    );
    """,
    """
    CREATE TABLE endings (
        game TEXT NOT NULL, finished TEXT NOT NULL, player TEXT NOT NULL, title TEXT NOT NULL,
        deal TEXT,  -- its number can pass SQLite's largest integer; null for a board file
        rules TEXT NOT NULL, forced_play INTEGER NOT NULL, strokes INTEGER NOT NULL, points INTEGER NOT NULL,
        draws INTEGER NOT NULL, seconds REAL NOT NULL, aids TEXT NOT NULL,
        board TEXT NOT NULL, actions TEXT NOT NULL, UNIQUE (game, actions)
    );
    INSERT INTO endings SELECT
        id, finished, player, coalesce('Deal ' || deal, 'A board file'), deal, rules, forced_play, strokes,
        points, draws, seconds,
        trim(substr('hints', 1, 5 * used_hints) || substr(' Backup', 1, 7 * used_backup)), board, actions
    FROM games ORDER BY rowid;
    CREATE TABLE aids (board TEXT NOT NULL, aid TEXT NOT NULL, UNIQUE (board, aid));
    DELETE FROM games WHERE player = 'Player 2';  -- already copied; their help is not the player's own
    INSERT INTO aids SELECT board, 'repeat' FROM games
        UNION SELECT board, 'hints' FROM games WHERE used_hints
        UNION SELECT board, 'Backup' FROM games WHERE used_backup;
    DROP TABLE games;
    """,
)
FORMAT = len(_UPGRADES)


@dataclass(frozen=True)
class Preferences:
    deck: str = DEFAULT_BACK
    messages: bool = True
    rules: str = "standard"
    forced_play: bool = False
    winnable_only: bool = False
    animations: bool = True
    unseen: bool = False


class Score(NamedTuple):
    """A row of `endings`. A game that is backed up and ends in another way has a further row."""

    game: str
    finished: str
    player: str
    title: str
    deal: str | None
    rules: str
    forced_play: bool
    strokes: int
    points: int
    draws: int
    seconds: float
    aids: str
    board: str
    actions: str

    @classmethod
    def from_game(cls, game: Game) -> "Score":
        deal = game.deal
        return cls(
            game.id,
            datetime.now(UTC).isoformat(timespec="seconds"),
            game.player,
            deal.title.encode(errors="replace").decode(),  # a file's name need not be UTF-8
            None if deal.number is None else str(deal.number),
            deal.variant.rules,
            deal.variant.forced_play,
            game.board.strokes,
            game.points,
            game.draws,
            round(game.seconds, 1),
            " ".join(aid for aid in AIDS if aid in game.aids),
            deal.board.to_text(),
            "".join(map(str, game.actions)),
        )

    def checked(self) -> "Score":
        """Raise a ValueError or a TypeError unless it can be listed."""
        datetime.fromisoformat(self.finished)
        if not all(map(math.isfinite, (self.strokes, self.points, self.seconds))):
            raise ValueError("a score is not a number")
        return self

    def replayed(self) -> Game:
        try:
            number = None if self.deal is None else int(self.deal)
            deal = Deal(
                self.title, parse_board(self.board, FULL), Variant(self.rules, bool(self.forced_play)), number
            )
            game = Game(deal, self.player, map(int, self.actions), self.seconds)
        except ValueError as error:
            raise InputError(f"The record of this game is damaged: {error}") from None
        game.id, game.aids = self.game, set(self.aids.split())
        return game


def data_folder() -> Path:
    return Path(os.environ.get("GOLF_DATA_DIR") or platformdirs.user_data_dir("golf-solitaire-env"))


class _NewerFormatError(OSError):
    pass


class Record:
    """Trouble with the file goes to `tell` and raises nothing; what is unsaved waits for the next try."""

    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self.path, self._tell = folder / "record.sqlite3", tell
        self._unsaved: dict[str, list[Any]] = {"endings": [], "aids": []}

    def preferences(self) -> Preferences:
        chosen = Preferences()
        choices: dict[str, Any] = {"deck": BACKS, "rules": RULES}
        for name, text in self._run("SELECT name, value FROM settings") or ():
            for value in choices.get(name, (False, True)):
                if name in asdict(chosen) and text == json.dumps(value):
                    chosen = replace(chosen, **{name: value})
        return chosen

    def remember(self, name: str, value: object) -> None:
        self._run("INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value)))

    def add(self, game: Game) -> None:
        """Nothing that is in the record is ever replaced."""
        self._unsaved["endings"].append(Score.from_game(game))
        self.flush()

    def scores(self) -> list[Score]:
        """The newest first."""
        saved = [Score(*row) for row in self._run("SELECT * FROM endings ORDER BY rowid") or ()]
        firsts: dict[tuple[str, str], Score] = {}
        for score in (*saved, *self._unsaved["endings"]):
            firsts.setdefault((score.game, score.actions), score)
        return [*reversed(firsts.values())]

    def add_aid(self, board: Board, aid: str) -> None:
        self._unsaved["aids"].append((board.to_text(), aid))
        self.flush()

    def aids(self, board: Board) -> set[str]:
        """The help that has ever been had on this deal."""
        text = board.to_text()
        saved = self._run("SELECT * FROM aids WHERE board = ?", (text,)) or ()
        return {aid for other, aid in (*saved, *self._unsaved["aids"]) if other == text}

    def flush(self) -> None:
        for table, rows in self._unsaved.items():
            while rows:
                blanks = ", ".join("?" * len(rows[0]))
                if self._run(f"INSERT OR IGNORE INTO {table} VALUES ({blanks})", rows[0]) is None:
                    return
                del rows[0]

    def _run(self, statement: str, values: tuple[Any, ...] = ()) -> list[Any] | None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with filelock.FileLock(self.path.with_suffix(".lock"), timeout=_WAIT_SECONDS):
                if not self._made_ready():
                    self._set_aside()
                    self._made_ready()
                with self._connection() as database:
                    return database.execute(statement, values).fetchall()
        except (OSError, sqlite3.Error) as error:
            self._tell(f"The record {self.path} cannot be used, so scores are not being saved: {error}")
            return None

    @contextlib.contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        with contextlib.closing(sqlite3.connect(self.path, _WAIT_SECONDS)) as database, database:
            yield database

    def _made_ready(self) -> bool:
        """Bring the file to today's format, all at once or not at all. Return whether it is sound."""
        try:
            with self._connection() as database:
                version = database.execute("PRAGMA user_version").fetchone()[0]
                if version > FORMAT:
                    raise _NewerFormatError(f"it has format {version}; upgrade golf-solitaire-env")
                if version < 1 and database.execute("SELECT * FROM sqlite_master").fetchall():
                    return False
                if database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                    return False
                if version < FORMAT:  # the connection commits this once the rows have passed
                    database.executescript(
                        f"BEGIN; {''.join(_UPGRADES[version:])} PRAGMA user_version = {FORMAT};"
                    )
                database.execute("SELECT name, value FROM settings").fetchall()
                database.execute("SELECT board, aid FROM aids LIMIT 1").fetchall()
                for score in database.execute(f"SELECT {', '.join(Score._fields)} FROM endings"):
                    Score(*score).checked()
                return True
        except (ValueError, TypeError):
            return False
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 255  # none for undecodable text
            if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                return False
            raise  # a locked or unreadable file may be sound

    def _set_aside(self) -> None:
        kept = self.path.with_stem(f"record-damaged-{datetime.now():%Y%m%d}-{uuid.uuid4().hex[:6]}")
        self.path.rename(kept)
        self._tell(f"The record was damaged. It has been set aside as {kept}, and a new one begun.")
