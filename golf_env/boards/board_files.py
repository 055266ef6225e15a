"""The one reader of boards: Black Hole Solver's text and Solvitaire's JSON.

It reads them as people save and type them.
"""

import json
import os
import re
import unicodedata
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from golf_env.boards.board import Board
from golf_env.cards import (
    COLUMNS,
    DEPTH,
    RANK_LETTERS,
    STOCK_CARDS,
    SUIT_LETTERS,
    Size,
    card_name,
    make_card,
)
from golf_env.errors import InputError

MAX_BYTES = 1_000_000

_SPELLINGS = str.maketrans(
    dict(zip("♣♠♥♦♧♤♡♢\ufffd", SUIT_LETTERS * 2 + " ", strict=True))
    | dict.fromkeys("\ufe0e\ufe0f\ufeff\u200b")
)
_CARD = re.compile(f"(1[0-3]?|[{RANK_LETTERS}])([{SUIT_LETTERS}])")
_HEADER = re.compile(
    r"""[\s"',;]*(talon|foundations?|founds?(?=\s*:))\s*(?::|\b)(.*)""", re.IGNORECASE
)
_WORD = re.compile(r"""[^\s,;"']+""")


class _Line(NamedTuple):
    place: str
    text: str  # It is "" if the line is blank.


class _Pile(NamedTuple):
    place: str  # where the file has it, such as "line 3"
    words: list[str]


def read_board(path: str | os.PathLike[str], size: Size) -> Board:
    """Read a board file. An error names the file, and the card and its place where there is one."""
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
    if isinstance(source, bytes):
        text = source.decode(json.detect_encoding(source), "replace")
    else:
        text = source
    text = unicodedata.normalize("NFKC", text).translate(_SPELLINGS)
    if re.match(r'\s*(\{|\[\s*[\[{"\]])', text):
        return _parse_json(text, size)

    # The JSON may lie under a title.
    start = text.find("{")
    end = text.rfind("}")
    if '"tableau piles"' in text.lower() and 0 < start < end:
        # Blank lines stand in for the title, so that an error gives the right line number.
        blank_lines = "\n" * text.count("\n", 0, start)
        return _parse_json(blank_lines + text[start : end + 1], size)
    return _parse_text(text, size)


def _board_lines(text: str) -> Iterator[_Line]:
    """Yield each line that could be part of the board."""
    lines = [line.strip().strip("\x1a") for line in text.rstrip("\x1a").splitlines()]
    markers = [" ".join(_WORD.findall(line.upper())) for line in lines]
    first = markers.index("[START BOARD]") + 1 if "[START BOARD]" in markers else 0
    for index in range(first, len(lines)):
        if markers[index] == "[END BOARD]":
            return
        if not markers[index].startswith("#"):
            yield _Line(f"line {index + 1}", lines[index] if markers[index] else "")


def _parse_text(text: str, size: Size) -> Board:
    lines = list(_board_lines(text))
    title = list(takewhile(_is_title, lines))
    headers = _read_headers(lines)
    columns = _read_columns(lines[len(title) :], size)
    waste = headers["Foundations"]
    if "Talon" not in headers:  # PySolFC leaves out an empty talon, but the line may also be lost.
        raise InputError(
            "the board has no 'Talon:' line; if the stock is empty, add one with no cards"
        )
    stock = headers["Talon"]
    if waste.words == ["-"]:
        waste = _Pile(stock.place, stock.words[:1])
        stock = _Pile(stock.place, stock.words[1:])
    return _assemble(stock, waste, columns, size)


def _is_card(word: str) -> bool:
    return bool(_CARD.fullmatch(word.upper()))


def _is_title(line: _Line) -> bool:
    words = _WORD.findall(line.text)
    is_mostly_cards = 2 * sum(map(_is_card, words)) > len(words)
    is_column = line.text.lstrip("\"'").startswith(":") or is_mostly_cards
    return not (is_column or _HEADER.match(line.text))


def _read_headers(lines: list[_Line]) -> dict[str, _Pile]:
    headers: dict[str, _Pile] = {}
    for place, text in lines:
        if header := _HEADER.match(text):
            name = "Talon" if header[1].lower() == "talon" else "Foundations"
            if name in headers:
                raise InputError(
                    f"{place}: a second '{name}:' line; the first is {headers[name].place}"
                )
            headers[name] = _Pile(place, _WORD.findall(header[2]))
    if "Foundations" not in headers:
        raise InputError("the board has no 'Foundations:' line")
    return headers


def _read_columns(lines: list[_Line], size: Size) -> list[_Pile]:
    """Every column needs a line of its own, so that a text which has lost a line is refused.

    Blank lines are spacing if the other lines give every column, or if an empty column is written
    as ':'. Otherwise they are empty columns, as PySolFC and KPat write them, and then no blank line
    may be spacing.
    """
    headers = [index for index, line in enumerate(lines) if _HEADER.match(line.text)]
    others = [line for index, line in enumerate(lines) if index not in headers]
    piles = [
        _Pile(place, _WORD.findall(text.lstrip("\"'").removeprefix(":"))) for place, text in others
    ]
    written = [pile for pile, line in zip(piles, others, strict=True) if line.text]
    if len(written) >= min(len(piles), size.columns) or not all(pile.words for pile in written):
        return written

    filled = [index for index, pile in enumerate(piles) if pile.words]
    are_headers_first = headers == list(range(len(headers)))
    is_double_spaced = len(piles) >= 2 * COLUMNS - 1 and filled != list(range(len(filled)))
    if not are_headers_first or is_double_spaced or max(filled, default=0) >= COLUMNS:
        blank = next(line for line in lines if not line.text)
        raise InputError(
            f"{blank.place}: the blank lines are ambiguous: "
            f"{len(filled)} of {size.columns} columns have cards, "
            "and only some blank lines can be empty columns; write each empty column as ':'"
        )
    return piles[:COLUMNS]


def _parse_json(text: str, size: Size) -> Board:
    try:
        document = json.loads(text, object_pairs_hook=_fields, parse_int=str)
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: the JSON is broken: {error.msg}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply to be a board") from None

    if isinstance(document, dict) and document.keys() == {"tableau piles", "hole"}:
        raise InputError('the JSON needs "stock"; if the stock is empty, add "stock": []')
    for key, kind in (("tableau piles", list), ("stock", list), ("hole", str)):
        if not isinstance(document, dict) or not isinstance(document.get(key), kind):
            wanted = "a list" if kind is list else "a card"
            raise InputError(f'the JSON needs "{key}", {wanted}')

    def pile(place: str, cards: object) -> _Pile:
        if not (isinstance(cards, list) and all(isinstance(card, str) for card in cards)):
            raise InputError(f"{place} must be a list of cards")
        return _Pile(place, [card.strip() for card in cards])

    columns = [
        pile(f"tableau pile {n}", cards) for n, cards in enumerate(document["tableau piles"], 1)
    ]
    stock = pile("stock", document["stock"][::-1])
    waste = pile("hole", [document["hole"]])
    return _assemble(stock, waste, columns, size)


def _fields(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields: dict[str, object] = {}
    for key, value in pairs:
        name = key.strip().lower()
        if name in fields:
            raise InputError(f"the JSON has {key[:30]!r} twice")
        fields[name] = value
    return fields


def _assemble(stock: _Pile, waste: _Pile, columns: list[_Pile], size: Size) -> Board:
    places: dict[int, str] = {}

    def cards(pile: _Pile, holder: str, limit: int) -> tuple[int, ...]:
        place, words = pile
        found: list[int] = []
        for word in words:
            match = _CARD.fullmatch(word.upper())
            if not match:
                raise InputError(
                    f"{place}: {word[:20]!r} is not a card; cards look like AS, 7D or TH"
                )
            rank = int(match[1]) if match[1].isdigit() else RANK_LETTERS.index(match[1]) + 1
            card = make_card(rank, SUIT_LETTERS.index(match[2]))
            if card in places:
                raise InputError(
                    f"{place}: {card_name(card)} is repeated; it is also in {places[card]}"
                )
            if len(found) == limit:
                raise InputError(
                    f"{place}: {card_name(card)} is one too many; {holder} at most {limit}"
                )
            places[card] = place
            found.append(card)
        return tuple(found)

    stock_cards = cards(stock, "the stock holds", STOCK_CARDS)
    waste_cards = cards(waste, "give only the waste's top card, so", 1)
    if not waste_cards:
        raise InputError(f"{waste.place}: there is no card to start the waste")
    tableau = tuple(cards(column, "a column holds", DEPTH) for column in columns)
    if len(columns) > COLUMNS:
        extra = columns[COLUMNS]
        raise InputError(
            f"{extra.place}: an eighth column ({' '.join(extra.words) or ':'}); Golf has seven"
        )
    if len(columns) < size.columns:
        after = f"after {columns[-1].place}: " if columns else ""
        raise InputError(
            f"{after}column {len(columns) + 1} of {size.columns} is missing; "
            "write an empty one as ':' (JSON: [])"
        )

    empty_columns = ((),) * (COLUMNS - len(tableau))
    return Board(tableau + empty_columns, waste_cards[0], stock_cards).checked(size)
