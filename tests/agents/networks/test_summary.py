import numpy as np
import pytest
from hypothesis import given, settings
from plain_golf import RULES, PlainGolf, board_text, boards

from golf_agents.networks.summary import HELD_ROW, SLACK_ROW, fill_tally, tally_buffer
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.variant import Variant


def shortfall_and_slack(text, rules):
    seen, tally = parse_board(text, FULL).observe(), tally_buffer()
    shortfall = fill_tally(seen.tableau, 0, seen.unseen, Variant(rules).adjacency, tally)
    return shortfall, np.min(tally[SLACK_ROW, 1:][tally[HELD_ROW, 1:] > 0], initial=9)


@pytest.mark.parametrize("rules", RULES)
@settings(max_examples=150)
@given(text=boards(tallest=1, most_stock=5))
def test_slack_below_zero_cannot_be_won(rules, text):
    shortfall, slack = shortfall_and_slack(text, rules)
    twin = PlainGolf(text, rules)
    after_drawing = twin.solve("win", sees_stock=False)[1][7]
    assert not ((shortfall or slack < 0) and after_drawing)


@pytest.mark.parametrize(
    ("stock", "expected"), [(["6C"], (1, -1)), (["6C", "8C"], (0, 0)), (["2C"], (2, -2))]
)
def test_slack_counts_the_neighbours_that_ranks_two_apart_share(stock, expected):
    assert shortfall_and_slack(board_text(stock, "KH", [["5S"], ["7S"]]), "standard") == expected
