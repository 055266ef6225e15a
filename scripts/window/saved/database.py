"""The record's SQLite file: its formats, and what is done if it is damaged or read-only.

`PRAGMA user_version` is its format. Each use opens the file afresh, so windows can share it.
"""

import contextlib
import sqlite3
import uuid
from collections.abc import Callable, Iterator
from datetime import datetime
from pathlib import Path
from typing import Any

from golf_scripts.window.saved.scores import Ending, Standing
from golf_scripts.window.saved.trouble import cannot_save

_WAIT_SECONDS = 3
# Each script brings the file to the next format, and a new file takes them all. The scripts are
# split at each ';', so use that character only to end a statement.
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
        deal TEXT,  -- its number can pass SQLite's largest integer, and is null for a board file
        rules TEXT NOT NULL, forced_play INTEGER NOT NULL, strokes INTEGER NOT NULL, \
points INTEGER NOT NULL,
        draws INTEGER NOT NULL, seconds REAL NOT NULL, aids TEXT NOT NULL,
        board TEXT NOT NULL, actions TEXT NOT NULL, UNIQUE (game, actions)
    );
    INSERT INTO endings SELECT
        id, finished, player, coalesce('Deal ' || deal, 'A board file'), deal, rules, \
forced_play, strokes,
        points, draws, seconds,
        trim(substr('hints', 1, 5 * used_hints) || substr(' Backup', 1, 7 * used_backup)), \
board, actions
    FROM games ORDER BY rowid;
    CREATE TABLE aids (board TEXT NOT NULL, aid TEXT NOT NULL, UNIQUE (board, aid));
    DELETE FROM games WHERE player = 'Player 2';  \
-- already copied, and their help is not the player's own
    INSERT INTO aids SELECT board, 'repeat' FROM games
        UNION SELECT board, 'hints' FROM games WHERE used_hints
        UNION SELECT board, 'Backup' FROM games WHERE used_backup;
    DROP TABLE games;
    """,
    """
    ALTER TABLE endings ADD COLUMN winnable INTEGER NOT NULL DEFAULT 0;
    ALTER TABLE endings ADD COLUMN unfinished INTEGER NOT NULL DEFAULT 0;
    CREATE TABLE matches (games TEXT NOT NULL, opponent TEXT, results TEXT NOT NULL);
    """,
)
FORMAT = len(_UPGRADES)

Rows = list[Any]


@contextlib.contextmanager
def _connection(path: Path | str, wait_seconds: float = 0) -> Iterator[sqlite3.Connection]:
    with contextlib.closing(sqlite3.connect(path, timeout=wait_seconds)) as database, database:
        yield database


def _upgrade(database: sqlite3.Connection, version: int) -> None:
    script = f"{''.join(_UPGRADES[version:])} PRAGMA user_version = {FORMAT}"
    for statement in script.split(";"):
        database.execute(statement)


def _check_rows(database: sqlite3.Connection) -> None:
    """Raise an error if a table is missing or a row is damaged."""
    database.execute("SELECT name, value FROM settings").fetchall()
    database.execute("SELECT board, aid FROM aids LIMIT 1").fetchall()
    for score in database.execute(f"SELECT {', '.join(Ending._fields)} FROM endings"):
        Ending(*score).checked()
    for standing in database.execute(f"SELECT {', '.join(Standing._fields)} FROM matches"):
        Standing(*standing).count_results()


def _made_ready(database: sqlite3.Connection) -> bool:
    """Bring the file to today's format, all at once or not at all. Return whether it is sound."""
    try:
        with database:
            database.execute("BEGIN IMMEDIATE")  # Two windows must not both upgrade it.
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT:
                raise OSError(f"it has format {version}; upgrade golf-solitaire-env")
            if version < 1 and database.execute("SELECT * FROM sqlite_master").fetchall():
                return False
            if database.execute("PRAGMA quick_check").fetchone()[0] != "ok":
                return False

            if version < FORMAT:
                # The connection commits the upgrade only once the rows have passed their check.
                _upgrade(database, version)
            _check_rows(database)
            return True
    except (ValueError, TypeError, LookupError):
        return False
    except sqlite3.DatabaseError as error:
        # An error about text that cannot be decoded has no code.
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR) & 255
        if code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            return False
        raise  # a locked or unreadable file may be sound


class Database:
    """Trouble with the file goes to `tell` and raises nothing. The statement then returns None."""

    def __init__(self, path: Path, tell: Callable[[str], None]) -> None:
        self.path = path
        self._tell = tell
        self._sound: tuple[int, ...] = ()  # the file's `_stamp` after this window's last statement

    def _stamp(self) -> tuple[int, int, int]:
        status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _make_sound(self) -> None:
        """Check the file, and set it aside if it is damaged.

        Checking every row is slow, so that is done only if something else has changed the file.
        """
        stamp: tuple[int, ...] = self._stamp() if self.path.exists() else (0,)
        with _connection(self.path, _WAIT_SECONDS) as database:
            if stamp == self._sound or _made_ready(database):
                return

        kept = self.path.with_stem(f"record-damaged-{datetime.now():%Y%m%d}-{uuid.uuid4().hex[:6]}")
        if self._stamp()[0] == stamp[0]:  # Otherwise another window has begun a new record.
            self.path.rename(kept)
            self._tell(
                f"The record was damaged. It has been set aside as {kept}, and a new one begun."
            )
        self._make_sound()

    def run(self, statement: str, values: tuple[Any, ...] = ()) -> Rows | None:
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._make_sound()
            with _connection(self.path, _WAIT_SECONDS) as database:
                rows = database.execute(statement, values).fetchall()
            self._sound = self._stamp()
            return rows
        except (OSError, sqlite3.Error) as error:
            self._sound = ()
            what = f"The record {self.path} cannot be used, so scores are not being saved"
            self._tell(cannot_save(self.path.parent, what, error))
            return None

    def read(self, query: str, values: tuple[Any, ...] = ()) -> Rows | None:
        rows = self.run(query, values)
        return self.read_a_copy(query, values) if rows is None else rows

    def read_a_copy(self, query: str, values: tuple[Any, ...] = ()) -> Rows | None:
        """Read without writing to the file or calling `tell`.

        A file of an older format is upgraded in memory.
        """
        with contextlib.suppress(OSError, sqlite3.Error):
            if not self.path.exists():
                return []
            with _connection(self.path) as database, _connection(":memory:") as copy:
                # Fail here if the file is locked, because `backup` would wait for ever.
                database.execute("BEGIN")
                database.execute("SELECT * FROM sqlite_master").fetchall()
                database.backup(copy)
                if _made_ready(copy):
                    return copy.execute(query, values).fetchall()
        return None
