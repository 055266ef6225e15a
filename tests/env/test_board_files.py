import contextlib
import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_golf import PlainGolf, board_text, boards, reference

from golf_env.boards.board_files import parse_board, read_board
from golf_env.cards import FULL
from golf_env.errors import InputError

CLEAN = reference("stock_known.jsonl")[0]["board"]
TALON, WASTE, *COLUMNS = CLEAN.splitlines()
AS_JSON = {
    "tableau piles": [line.replace("T", "10").split() for line in COLUMNS],
    "stock": TALON.split()[:0:-1],
    "hole": "10H",
}
SYMBOLS = dict(zip("CSHD", "♣♠♥♦", strict=True))
NUMBERS = {"A": "1", "J": "11", "Q": "12", "K": "13"}
SPELLINGS = {
    "CRLF": CLEAN.replace("\n", "\r\n").encode(),
    "a BOM": CLEAN.encode("utf-8-sig"),
    "UTF-16": CLEAN.encode("utf-16"),
    "UTF-16 with no mark": CLEAN.encode("utf-16-be"),
    "lower case": CLEAN.lower().encode(),
    "10": re.sub(r"T(?=[CSHD])", "10", CLEAN).encode(),
    "suit symbols": re.sub(r"[CSHD]\b", lambda suit: SYMBOLS[suit[0]], CLEAN).encode(),
    "tabs": CLEAN.replace(" ", "\t").encode(),
    "commas": CLEAN.replace(" ", ", ").encode(),
    "blank rows": CLEAN.replace("\n", "\n \n").encode(),
    "a title": f"Golf, deal nº 1\n{CLEAN}".encode("cp1252"),
    "markers": f"Solved!\n[START BOARD]\n{CLEAN}[END BOARD]\nMove a card".encode(),
    "no last newline": CLEAN.strip().encode(),
    "headers swapped": "\n".join([WASTE, TALON, *(f": {line}" for line in COLUMNS)]).encode(),
    "the waste in the talon": CLEAN.replace("Talon:", "Talon: TH")
    .replace(WASTE, "Foundations: -")
    .encode(),
    "ranks as numbers": re.sub(
        r'"([AJQK])(?=[CSHD]")', lambda rank: '"' + NUMBERS[rank[1]], json.dumps(AS_JSON)
    ).encode(),
    "JSON": json.dumps(AS_JSON, indent=1).encode(),
    "JSON under a title": f"Deal 1\n```json\n{json.dumps(AS_JSON)}\n```".encode(),
}


def without_last_break(text):
    return text.removesuffix("\n")


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_a_file_as_people_save_it_reads_as_the_clean_one(spelling, tmp_path):
    (tmp_path / "board").write_bytes(SPELLINGS[spelling])
    assert read_board(tmp_path / "board", FULL).to_text() == CLEAN


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("2D KD", "JD KD", "line 4: JD is repeated; it is also in line 3"),
        ("2D KD", "2X KD", "line 4: '2X' is not a card"),
        (f"{COLUMNS[6]}\n", "", "after line 8: column 7 of 7 is missing"),
        ("4H\n2D", "4H 2D\n", "line 3: 2D is one too many"),
        ("6H\nFoundations: TH\nJD", "6H JD\nFoundations: TH\n", "line 1: JD is one too many"),
        ("Talon:", "Stock:", "no 'Talon:' line"),
        (f"{TALON}\n", "", "no 'Talon:' line"),
        (f"{COLUMNS[6]}\n", f"{COLUMNS[6]}\n:\n", "line 10: an eighth column"),
        (CLEAN, json.dumps(AS_JSON).replace('"2D"', "2" * 5000), "'2{20}' is not a card"),
        ("2D KD", "14D KD", "line 4: '14D' is not a card"),
    ],
    ids=lambda text: text[:20],
)
def test_a_mistake_is_named_with_its_line_and_card(old, new, message):
    with pytest.raises(InputError, match=message):
        parse_board(CLEAN.replace(old, new), FULL)


def test_a_number_and_a_huge_or_deeply_nested_file_are_refused():
    with pytest.raises(InputError, match="over 1 MB"):
        parse_board(CLEAN + " " * 10**6, FULL)
    with pytest.raises(InputError, match="a board is text, not int"):
        parse_board(7, FULL)
    with pytest.raises(InputError, match="nested too deeply"):
        parse_board('{"stock": ' + "[" * 100_000, FULL)


@given(boards())
def test_any_position_survives_being_written_and_read(text):
    board = parse_board(text, FULL)
    assert parse_board(board.to_text(), FULL) == board
    assert board.to_text().replace(":", "").split() == text.replace(":", "").split()


@settings(max_examples=200)
@given(
    st.sampled_from(list(SPELLINGS.values())),
    st.integers(0, 400),
    st.integers(0, 9),
    st.binary(max_size=4),
)
def test_a_garbled_file_reads_or_gets_an_input_error(data, place, cut, noise):
    with contextlib.suppress(InputError):
        assert len(parse_board(data[:place] + noise + data[place + cut :], FULL).columns) == 7


@given(
    boards() | boards(tallest=1, most_stock=1),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["", "\n"]),
)
def test_a_game_under_way_reads_as_pysolfc_and_kpat_write_it(text, newline, extra):
    game = PlainGolf(text)
    talon, waste = "Talon: " + " ".join(game.stock), f"Foundations: {game.waste}"
    columns = [" ".join(column) for column in game.columns]
    for headers in ([talon, waste], [waste, talon]):
        assert parse_board(newline.join([*headers, *columns, extra]), FULL) == parse_board(
            text, FULL
        )


@pytest.mark.parametrize(
    ("text", "why"),
    [
        (
            "Talon: 9C\nFoundations: 5H\n\n6S\n\n5C\n\n8S\n\n9S\n",
            "line 3: the blank lines are ambiguous",
        ),
        ("Talon: 9C\n\nFoundations: 5H\n\n6S\n\n5C\n\n\n\n", "ambiguous"),
        ("Foundations: 5H\n\n6S\n\n5C\n" + "\n" * 11, "ambiguous"),
        (
            "Talon: 9C\nFoundations: 5H\n\n6S\n\n5C 4D\n8S\n",
            "after line 7: column 6 of 7 is missing",
        ),
        ("Talon: 9C\nFoundations: 5H\n:\n6S\n:\n5C\n8S\n:\n\n", "column 7 of 7 is missing"),
        ("Stock: 9C\nFoundations: 5H\n6S\n\n\n\n\n\n\n", "no 'Talon:' line"),
        (
            '{"tableau piles": [["6S"], [], [], [], [], [], []], "hole": "5H", "stok": ["9C"]}',
            'needs "stock"',
        ),
    ],
)
def test_a_board_that_could_mean_two_things_is_refused(text, why):
    with pytest.raises(InputError, match=why):
        parse_board(text, FULL)


@settings(max_examples=100)
@given(
    boards() | boards(tallest=1),
    st.integers(1, 8),
    st.sampled_from([str, str.strip, without_last_break]),
)
def test_a_text_that_has_lost_a_line_is_refused(text, lost, trim):
    lines = parse_board(text, FULL).to_text().splitlines(keepends=True)
    with pytest.raises(InputError, match=r"is missing|no 'Foundations:' line"):
        parse_board(trim("".join(lines[:lost] + lines[lost + 1 :])), FULL)


@pytest.mark.parametrize("trim", [str.strip, without_last_break])
def test_a_text_that_was_trimmed_of_an_empty_column_is_refused_with_the_way_out(trim):
    board = parse_board(board_text(["9C"], "5H", [[], ["6S"], [], ["5C", "4D"], ["8S"]]), FULL)
    with pytest.raises(InputError, match="of 7 is missing; write an empty one as ':'"):
        parse_board(trim(board.to_text()), FULL)
    assert parse_board(trim(board.key_text()), FULL) == board


def test_a_mistake_in_json_is_named_with_its_pile():
    with pytest.raises(
        InputError, match="tableau pile 2: JD is repeated; it is also in tableau pile 1"
    ):
        parse_board(json.dumps(AS_JSON).replace("2D", "JD"), FULL)
    with pytest.raises(InputError, match="tableau pile 2 must be a list of cards"):
        parse_board(json.dumps(AS_JSON).replace('"2D"', '["2D"]'), FULL)


def test_boards_are_written_for_black_hole_solver_and_keep_their_first_form_as_a_key():
    first_form = "Talon:\nFoundations: 5H\n:\n6S\n:\n5C 4D\n8S\n:\n:\n"
    board = parse_board(first_form, FULL)
    assert board.to_text() == "Talon: \nFoundations: 5H\n\n6S\n\n5C 4D\n8S\n\n\n"
    assert board.key_text() == first_form


@pytest.mark.parametrize(
    ("text", "advice", "mended"),
    [
        ("Foundations: 5H\n6S\n\n\n\n\n\n\n", "add one with no cards", "Talon:\n{}".format),
        (
            '{"tableau piles": [["6S"], [], [], [], [], [], []], "hole": "5H"}',
            'add "stock": ',
            lambda text: text.replace("{", '{"stock": [], '),
        ),
    ],
)
def test_a_game_under_way_that_has_lost_its_stock_is_refused_with_advice(text, advice, mended):
    with pytest.raises(ValueError, match=advice):
        parse_board(text, FULL)
    assert parse_board(mended(text), FULL).stock == ()
