import functools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_golf import RULES, PlainGolf, boards, plays, rank, reference

from golf_agents.solvers.relaxed import relaxed_chances
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.model.chains import TAKEN_BITS
from golf_env.variant import Variant


def check_against_recursion(board, rules, forced):
    twin = PlainGolf(board)
    columns = tuple(tuple(map(rank, column)) for column in twin.columns)

    @functools.cache
    def play(left, waste):
        open_columns = [
            n for n, column in enumerate(left) if column and plays(column[-1], waste, rules)
        ]
        return [value((*left[:n], left[n][:-1], *left[n + 1 :]), left[n][-1]) for n in open_columns]

    def value(left, waste):
        return (
            max(play(left, waste))
            if forced and play(left, waste)
            else max([draw(left), *play(left, waste)])
        )

    @functools.cache
    def draw(left):
        useful = [max(play(left, rank(card))) for card in twin.stock if play(left, rank(card))]
        return sum(useful) / (len(twin.stock) / 3 + len(useful)) if useful else float(not any(left))

    taken = np.random.default_rng(0).integers([len(column) + 1 for column in columns], size=(30, 7))
    taken[0] = 0
    expected = [
        draw(tuple(c[: len(c) - gone] for c, gone in zip(columns, row, strict=True)))
        for row in taken
    ]
    ends = (taken << TAKEN_BITS * np.arange(7)).sum(axis=1)
    found = relaxed_chances(parse_board(board, FULL).observe(), Variant(rules, forced), ends)
    assert found == pytest.approx(expected, rel=1e-4, abs=0)
    return found


@given(board=boards(tallest=2), rules=st.sampled_from(RULES), forced=st.booleans())
def test_relaxed_chances_are_those_of_a_plain_recursion(board, rules, forced):
    check_against_recursion(board, rules, forced)


@pytest.mark.parametrize("forced", [False, True])
def test_tall_and_uneven_columns_get_them_too(forced):
    talon, waste, *columns = reference("stock_known.jsonl")[1]["board"].splitlines()
    columns = [
        " ".join(c.split()[-height:])
        for c, height in zip(columns, (5, 1, 4, 2, 1, 3, 5), strict=True)
    ]
    assert check_against_recursion("\n".join([talon, waste, *columns]), "wrap", forced)[0] > 0
