"""The one reader of boards: Black Hole Solver's text and Solvitaire's JSON, as people save and type them."""

import json
import os
import re
import unicodedata
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from golf_env.boards.board import Board
from golf_env.cards import COLUMNS, DEPTH, RANK_LETTERS, STOCK_CARDS, SUIT_LETTERS, Size, card_name, make_card
from golf_env.errors import InputError

MAX_BYTES = 1_000_000
_MAX_NESTING = 8

_SPELLINGS = str.maketrans(
    dict(zip("♣♠♥♦♧♤♡♢\ufffd", SUIT_LETTERS * 2 + " ", strict=True))
    | dict.fromkeys("\ufe0e\ufe0f\ufeff\u200b")
)
_CARD = re.compile(f"(1[0-3]?|[{RANK_LETTERS}])([{SUIT_LETTERS}])")
_HEADER = re.compile(r"""[\s"',;]*(talon|foundations?|founds?(?=\s*:))\s*(?::|\b)(.*)""", re.IGNORECASE)
_WORD = re.compile(r"""[^\s,;"']+""")
_JSON_STRING = re.compile(r'"(?:[^"\\]|\\.)*+"?')


class _Pile(NamedTuple):
    place: str  # where the file has it, such as "line 3"
    words: list[str]


def read_board(path: str | os.PathLike[str], size: Size) -> Board:
    """Read a board file. An error names the file, and the line and the card where there is one."""
    try:
        with Path(path).open("rb") as file:
            return parse_board(file.read(MAX_BYTES + 1), size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_board(source: str | bytes, size: Size) -> Board:
    """Read either format. Of several boards between `[START BOARD]` markers, the first is taken.

    A board of a smaller size may leave out the columns that the size lacks.
    """
    if not isinstance(source, str | bytes):
        raise InputError(f"a board is text, not {type(source).__name__}")
    if len(source) > MAX_BYTES:
        raise InputError("the board is over 1 MB, so it is not a Golf board")
    text = source.decode(json.detect_encoding(source), "replace") if isinstance(source, bytes) else source
    text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS)
    if re.match(r'\s*(\{|\[\s*[\[{"\]])', text):
        return _parse_json(text, size)
    if '"tableau piles"' in text.lower() and 0 < (start := text.find("{")) < (end := text.rfind("}")):
        return _parse_json("\n" * text.count("\n", 0, start) + text[start : end + 1], size)  # under a title
    return (isinstance(source, str) and _stripped_board(text, size)) or _parse_text(text, size)


def _stripped_board(text: str, size: Size) -> Board | None:
    """Read `board_text().strip()`, which has lost its last columns if they were empty."""
    if (lost := size.columns + 1 - text.count("\n")) <= 0 or text[-1:].isspace():
        return None
    try:
        board = _parse_text(text + "\n" * (lost + 1), size)
    except InputError:
        return None
    is_untouched = len(board.stock) == size.stock and board.strokes == size.depth * (size.columns - lost)
    if is_untouched or board.to_text().strip() != text:
        return None
    warnings.warn(
        "this board's last columns are missing, and are taken as empty; do not strip it", stacklevel=2
    )
    return board


def _board_lines(text: str) -> Iterator[tuple[str, str]]:
    """Yield the place and the text of each line that could be part of the board; "" for a blank one."""
    lines = [line.strip().strip("\x1a") for line in text.rstrip("\x1a").splitlines()]
    markers = [" ".join(_WORD.findall(line.upper())) for line in lines]
    first = markers.index("[START BOARD]") + 1 if "[START BOARD]" in markers else 0
    for index in range(first, len(lines)):
        if markers[index] == "[END BOARD]":
            return
        if not markers[index].startswith("#"):
            yield f"line {index + 1}", lines[index] if markers[index] else ""


def _parse_text(text: str, size: Size) -> Board:
    headers: dict[str, _Pile] = {}
    columns: list[_Pile] = []
    below: list[_Pile] = []  # the lines after the last header, blank ones too
    spaced = marked = titled_card = False
    for place, line in _board_lines(text):
        if header := _HEADER.match(line):
            name = "Talon" if header[1].lower() == "talon" else "Foundations"
            if name in headers:
                raise InputError(f"{place}: a second '{name}:' line; the first is {headers[name].place}")
            spaced |= bool(columns or (headers and below))
            headers[name], below = _Pile(place, _WORD.findall(header[2])), []
        elif not line:
            below.append(_Pile(place, []))
        else:
            line = line.lstrip("\"'")
            words = _WORD.findall(line.removeprefix(":"))
            cards = sum(bool(_CARD.fullmatch(word.upper())) for word in words)
            if headers or columns or line.startswith(":") or 2 * cards > len(words):
                columns.append(_Pile(place, words))
                below.append(columns[-1])
                marked |= not words
            else:  # a title
                titled_card |= any(_CARD.fullmatch(word) for word in re.findall(r"\w+", line.upper()))
    if "Foundations" not in headers:
        raise InputError("the board has no 'Foundations:' line")
    if "Talon" not in headers:
        # PySolFC leaves out an empty talon. With no card played, or a stray one, it was more likely lost.
        words = [word for column in columns for word in column.words]
        if titled_card or len(words) >= size.cards:
            raise InputError("the board has no 'Talon:' line; if the stock is empty, add one with no cards")
        headers["Talon"] = _Pile(headers["Foundations"].place, [])
    if len(below) in (size.columns - 1, COLUMNS - 1) and not below[-1].words:  # the last has no line break
        below.append(below[-1])
    if len(columns) < size.columns and len(below) >= COLUMNS and not marked:
        columns = _with_blank_columns(below, spaced)
    elif len(columns) < len(below) < COLUMNS and len(columns) != size.columns and not marked:
        columns = below
    stock, waste = headers["Talon"], headers["Foundations"]
    if waste.words == ["-"]:
        stock, waste = _Pile(stock.place, stock.words[1:]), _Pile(stock.place, stock.words[:1])
    return _assemble(stock, waste, columns, size)


def _with_blank_columns(lines: list[_Pile], spaced: bool) -> list[_Pile]:
    """Read blank lines as empty columns, as PySolFC and KPat write them, unless some are only spacing."""
    filled = [index for index, line in enumerate(lines) if line.words]
    gaps = filled != list(range(len(filled)))
    double_spaced = len(lines) >= 2 * COLUMNS - 1
    if spaced or any(index >= COLUMNS for index in filled) or (gaps and double_spaced):
        blank = next(line for line in lines if not line.words)
        raise InputError(
            f"{blank.place}: the blank lines are ambiguous: {len(filled)} of 7 columns have cards, and only "
            "some blank lines can be empty columns; write each empty column as ':'"
        )
    return lines[:COLUMNS]


def _parse_json(text: str, size: Size) -> Board:
    depth = 0
    for bracket in re.findall(r"[\[\]{}]", _JSON_STRING.sub("", text)):
        depth += 1 if bracket in "[{" else -1
        if depth > _MAX_NESTING:
            raise InputError("the JSON is nested too deeply to be a board")
    try:
        document = json.loads(text, object_pairs_hook=_fields, parse_int=str)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: the JSON is broken: {error.msg}") from None
    if isinstance(document, dict) and document.keys() == {"tableau piles", "hole"}:
        piles = document["tableau piles"]
        if isinstance(piles, list) and sum(len(p) for p in piles if isinstance(p, list)) < size.cards:
            document["stock"] = []
    for key, kind in (("tableau piles", list), ("stock", list), ("hole", str)):
        if not isinstance(document, dict) or not isinstance(document.get(key), kind):
            raise InputError(f'the JSON needs "{key}", {"a list" if kind is list else "a card"}')

    def pile(place: str, cards: object) -> _Pile:
        if not isinstance(cards, list):
            raise InputError(f"{place} must be a list of cards")
        return _Pile(place, [str(card).strip() for card in cards])

    columns = [pile(f"tableau pile {n}", cards) for n, cards in enumerate(document["tableau piles"], 1)]
    try:
        return _assemble(
            pile("stock", document["stock"][::-1]), pile("hole", [document["hole"]]), columns, size
        )
    except _CardError as error:
        found = [n for n, line in enumerate(text.splitlines(), 1) if f'"{error.word}"' in line]
        raise InputError(f"line {found[-1]}, {error}" if found else str(error)) from None


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        if (name := key.strip().lower()) in fields:
            raise InputError(f"the JSON has {key[:30]!r} twice")
        fields[name] = value
    return fields


class _CardError(InputError):
    def __init__(self, pile: _Pile, word: str, problem: str) -> None:
        super().__init__(f"{pile.place}: {problem}")
        self.word = word

    def __reduce__(self) -> tuple[type, tuple[str]]:  # subprocess envs send their errors by pickle
        return InputError, (str(self),)


def _assemble(stock: _Pile, waste: _Pile, columns: list[_Pile], size: Size) -> Board:
    places: dict[int, str] = {}

    def cards(pile: _Pile, holder: str, limit: int) -> tuple[int, ...]:
        found: list[int] = []
        for word in pile.words:
            if not (match := _CARD.fullmatch(word.upper())):
                raise _CardError(pile, word, f"{word[:20]!r} is not a card; cards look like AS, 7D or TH")
            rank = int(match[1]) if match[1].isdigit() else RANK_LETTERS.index(match[1]) + 1
            card = make_card(rank, SUIT_LETTERS.index(match[2]))
            if card in places:
                raise _CardError(pile, word, f"{card_name(card)} is repeated; it is also in {places[card]}")
            if len(found) == limit:
                raise _CardError(pile, word, f"{card_name(card)} is one too many; {holder} at most {limit}")
            places[card] = pile.place
            found.append(card)
        return tuple(found)

    stock_cards = cards(stock, "the stock holds", STOCK_CARDS)
    waste_cards = cards(waste, "give only the waste's top card, so", 1)
    if not waste_cards:
        raise InputError(f"{waste.place}: there is no card to start the waste")
    tableau = tuple(cards(column, "a column holds", DEPTH) for column in columns)
    if len(columns) > COLUMNS:
        extra = columns[COLUMNS]
        raise InputError(f"{extra.place}: an eighth column ({' '.join(extra.words) or ':'}); Golf has seven")
    if len(columns) < size.columns:
        after = f"after {columns[-1].place}: " if columns else ""
        raise InputError(
            f"{after}column {len(columns) + 1} of {size.columns} is missing; "
            "write an empty one as ':' (JSON: [])"
        )
    return Board(tableau + ((),) * (COLUMNS - len(tableau)), waste_cards[0], stock_cards).checked(size)
