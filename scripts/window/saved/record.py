"""The record of games, rounds and races, of the help had on each deal, and the settings."""

import itertools
import json
import os
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from golf_env.boards.board import Board
from golf_env.drawing.card_art import BACKS, DEFAULT_BACK
from golf_env.rules import RULES
from golf_env.system.folders import user_folder
from golf_scripts.window.game import SECOND_PLAYER, Game
from golf_scripts.window.matches import Match
from golf_scripts.window.saved.database import Database, Rows
from golf_scripts.window.saved.scores import Ending, Standing

_FILE = "record.sqlite3"


@dataclass(frozen=True)
class Preferences:
    deck: str = DEFAULT_BACK
    messages: bool = True
    rules: str = "standard"
    forced_play: bool = False
    winnable_only: bool = False
    animations: bool = True
    unseen: bool = False


def data_folder() -> Path:
    return Path(os.environ.get("GOLF_DATA_DIR") or user_folder("data"))


def remembered_size(folder: Path) -> tuple[int, int] | None:
    """The window's size at the last exit.

    Any trouble with the file is told later, when there is a window to tell it in.
    """
    database = Database(folder / _FILE, lambda notice: None)
    rows = database.read_a_copy("SELECT value FROM settings WHERE name = 'size'") or []
    try:
        width, height = json.loads(rows[0][0])
        return int(width), int(height)
    except (ValueError, TypeError, LookupError, OverflowError):
        return None


class Record:
    """Trouble with the file goes to `tell` and raises nothing.

    Rows that could not be saved wait for the next try.
    """

    def __init__(self, folder: Path, tell: Callable[[str], None]) -> None:
        self.path = folder / _FILE
        self.is_readable = True  # when it was last read
        self._database = Database(self.path, tell)
        self._unsaved: dict[str, Rows] = {"endings": [], "matches": [], "aids": []}

    def _rows(self, table: str) -> Rows:
        """The table's rows, the oldest first."""
        saved = self._database.read(f"SELECT * FROM {table} ORDER BY rowid")
        self.is_readable = saved is not None
        return [*(saved or ()), *self._unsaved.get(table, ())]

    def preferences(self) -> Preferences:
        chosen = Preferences()
        choices: dict[str, Any] = {"deck": BACKS, "rules": RULES}
        for name, text in self._rows("settings"):
            for value in choices.get(name, (False, True)):
                if name in asdict(chosen) and text == json.dumps(value):
                    chosen = replace(chosen, **{name: value})
        return chosen

    def remember(self, name: str, value: object) -> None:
        self._database.run(
            "INSERT OR REPLACE INTO settings VALUES (?, ?)", (name, json.dumps(value))
        )

    def add(self, game: Game, match: Match | None = None) -> None:
        """Add a game that is over or was left, and the standing of its match.

        Nothing in the record is ever replaced.
        """
        if game.has_begun:
            self._unsaved["endings"].append(Ending.from_game(game))
        if match:
            self._unsaved["matches"].append(Standing.from_match(match))
        self.flush()

    def scores(self) -> list[Ending]:
        """The endings, the newest first.

        A game that has never ended is listed once, as it was last left.
        """
        firsts: dict[tuple[str, str], Ending] = {}
        for score in itertools.starmap(Ending, self._rows("endings")):
            firsts.setdefault((score.game, score.actions), score)
        ended = {score.game for score in firsts.values() if not score.unfinished}
        lasts = {score.game: score for score in firsts.values()}

        def is_listed(score: Ending) -> bool:
            if not score.unfinished:
                return True
            return score.game not in ended and score is lasts[score.game]

        return [score for score in reversed(firsts.values()) if is_listed(score)]

    def standings(self) -> list[Standing]:
        """Each match as it first stood at its furthest point.

        So a result that was taken back still stands.
        """

        def progress(standing: Standing) -> tuple[int, int]:
            return standing.count_results(), len(standing.games)

        matches: dict[str, list[Standing]] = {}
        for standing in itertools.starmap(Standing, self._rows("matches")):
            first_game = standing.games.partition(" ")[0]
            matches.setdefault(first_game, []).append(standing)
        return [max(standings, key=progress) for standings in matches.values()]

    def _endings_on(self, board: Board) -> list[Ending]:
        text = board.to_text()
        query = "SELECT * FROM endings WHERE board = ? ORDER BY rowid"
        saved = self._database.read(query, (text,)) or ()
        endings = [Ending(*row) for row in (*saved, *self._unsaved["endings"])]
        return [ending for ending in endings if ending.board == text]

    def first_ending(self, game: Game) -> Game | None:
        """Return the game as it first ended.

        Return None unless that ending has since been taken back, or the game has since ended in
        another way.
        """
        for ending in self._endings_on(game.deal.board):
            if ending.game == game.id and not ending.unfinished:
                first = ending.replayed()
                return first if first.actions != game.actions else None
        return None

    def has_seen_further(self, game: Game) -> bool:
        """Whether another game on the same deal has turned more of the stock than this one."""
        endings = self._endings_on(game.deal.board)
        own = [score for score in endings if score.player != SECOND_PLAYER]
        return any(score.game != game.id and score.draws > game.draws for score in own)

    def add_aid(self, board: Board, aid: str) -> None:
        self._unsaved["aids"].append((board.to_text(), aid))
        self.flush()

    def aids(self, board: Board) -> set[str]:
        """The help that has ever been had on this deal."""
        text = board.to_text()
        saved = self._database.read("SELECT * FROM aids WHERE board = ?", (text,)) or ()
        return {aid for other, aid in (*saved, *self._unsaved["aids"]) if other == text}

    def flush(self) -> None:
        for table, rows in self._unsaved.items():
            while rows:
                blanks = ", ".join("?" * len(rows[0]))
                insert = f"INSERT OR IGNORE INTO {table} VALUES ({blanks})"
                if self._database.run(insert, rows[0]) is None:
                    return
                del rows[0]
