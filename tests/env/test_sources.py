from pathlib import Path

import gymnasium
import numpy as np
import pytest
from plain_golf import reference

from golf_agents.evaluation import games
from golf_env.boards import sources
from golf_env.boards.deal_lists import deal_ranges
from golf_env.boards.sources import each_board, read_source
from golf_env.cards import FULL

BOARDS = [row["board"] for row in reference("stock_known.jsonl")]


@pytest.mark.parametrize(
    "content",
    [
        b"3\n4\n5\n1200\n",
        b"3, 4, 5, 1200",
        b"3 - 5 1200  # the hard ones",
        b"[3, 4, 5, 1200]",
        b'\xef\xbb\xbfdeal\r\n"3"\r\n"4"\r\n\r\n"5"\r\n"1200"\r\n',
        "Deals won in 2026\n3;\n4;\n5;\n1200;\n;\n".encode("utf-16"),
        b"3.0\n4.0\n5.000000000000000000e+00\n1.200000000000000000e+03\n",
    ],
)
def test_a_file_can_list_deals_as_people_save_them(content):
    Path("deals.txt").write_bytes(content)
    assert list(each_board(read_source("deals.txt", FULL))) == [3, 4, 5, 1200]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('3\n"1,200"\n', "line 2: '1,200' may be one number or several"),
        ("deal,won\n3,1\n", "line 1: a list of deals has one column"),
        ("3\t1\n4\t2\n", "line 2: a list of deals has one column"),
        ("3\n1 200\n", "line 2: '1 200' may be one number or several"),
        ("3\n1.200\n", "line 2: '1.200' is not a deal's number"),
        ("deal\nNaN\n4\n", "line 2: 'NaN' is not a deal's number"),
        ("", "it lists no deals"),
        ("3\n0\n", "line 2: deal must be"),
    ],
)
def test_a_list_that_could_mean_two_things_is_refused(content, cause):
    Path("deals.txt").write_text(content)
    with pytest.raises(ValueError, match=f"deals.txt: {cause}"):
        read_source("deals.txt", FULL)


@pytest.mark.parametrize("text", ["1-1,024", "1,000", "10,001-20,000"])
def test_a_thousands_comma_is_not_taken_to_separate_deals(text):
    with pytest.raises(ValueError, match="ambiguous, since commas separate deals"):
        deal_ranges(text)


def test_a_comma_that_could_be_either_is_refused():
    assert deal_ranges("1-2, 500") + deal_ranges("1-500,502-600")
    with pytest.raises(ValueError, match="ambiguous"):
        deal_ranges("1-2,500")


def test_an_env_takes_a_list_of_deals_and_numpys_bools():
    Path("deals.txt").write_text("7\n")
    env = gymnasium.make(
        "Golf-v0",
        starts="deals.txt",
        count_cards=np.True_,
        forced_play=np.False_,
        reshuffle=np.False_,
    )
    assert ("unseen" in env.reset()[0], env.unwrapped.board_text()) == (True, BOARDS[6])


@pytest.mark.parametrize(
    "text",
    [
        "1\n#N/A\n3\n",
        "Deal\r\n#REF!\r\n2",
        '"1"\n"#VALUE!"',
        "1,#DIV/0!,3",
        "1 #NAME? 3",
        "1;\n#WERT!;",
        "#NV\n2",
    ],
)
def test_a_spreadsheets_error_is_no_comment(text):
    Path("deals.csv").write_text(text)
    with pytest.raises(ValueError, match=r"line \d: a spreadsheet wrote #"):
        gymnasium.make("Golf-v0", starts="deals.csv")


def test_comments_may_speak_of_errors():
    Path("deals.txt").write_text("# Hard deals!\n1 # was #N/A\n2 #hard!\n#NOTE these too\n3")
    assert gymnasium.make("Golf-v0", starts="deals.txt").spec.kwargs["starts"] == ["1-3"]


@pytest.mark.parametrize("separator", ["\n", ".0\r\n", ", "])
def test_a_list_past_the_limit_is_refused_before_it_is_read(monkeypatch, separator):
    """A spoilt last entry shows how far the list was read."""
    monkeypatch.setattr(sources, "MAX_STARTS", 5)
    monkeypatch.setattr(games, "MAX_LISTED", 5)

    def listing(*entries):
        Path("deals.txt").write_text(f"Top 9 # of 99\n{separator.join(map(str, entries))}")
        return "deals.txt"

    with pytest.raises(ValueError, match="not one range can be at most 5"):
        games.checked_deals(listing(1, 3, 0, 0, 0, 0), FULL)
    with pytest.raises(ValueError, match="more than 5 starts"):
        gymnasium.make("Golf-v0", starts=listing(1, 0, 0, 0, 0, 0))
    assert games.checked_deals(listing(1, 3, 5, 7, 9), FULL) == [1, 3, 5, 7, 9]
    assert games.checked_deals(listing(*range(1, 9)), FULL) == range(1, 9)


def test_ranges_count_toward_the_limit_as_they_are_read(monkeypatch):
    monkeypatch.setattr(games, "MAX_LISTED", 5)
    with pytest.raises(ValueError, match="at most 5"):
        games.checked_deals("1-3, 5-7, 0", FULL)
    assert games.checked_deals("1-2, 5-7", FULL) == [1, 2, 5, 6, 7]
