import copy
from collections import Counter

import gymnasium
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from plain_golf import RULES, PlainGolf, board_text, boards, plain, reference
from scipy.stats import chisquare

from golf_env.errors import InputError
from golf_env.tabular import DEFAULT_BOARD


def make(**keywords):
    return gymnasium.make("GolfTabular-v0", **keywords).unwrapped


def optimum(env):
    values = {}
    for state in reversed(range(env.observation_space.n)):
        values[state] = max(
            sum(p * (paid + (0 if done else values[after])) for p, after, paid, done in outcomes)
            for outcomes in env.P[state].values()
            if outcomes[0][1] > state or outcomes[0][3]
        )
    return sum(chance * values[state] for state, chance in enumerate(env.initial_state_distrib))


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker_passes():
    check_env(make(render_mode="ansi"))


@pytest.mark.parametrize("rules", RULES)
@settings(max_examples=15)
@given(
    text=boards(tallest=2, most_stock=3),
    forced=st.booleans(),
    reward=st.sampled_from(["win", "strokes"]),
)
def test_the_tables_optimum_is_that_of_plain_recursion(rules, text, forced, reward):
    twin = PlainGolf(text, rules, forced)
    assume(twin.legal())
    value = optimum(make(board=text, rules=rules, forced_play=forced, reward=reward))
    assert abs(value) == pytest.approx(twin.solve(reward, sees_stock=False)[0])


def test_every_entry_of_the_table_is_what_plain_python_does():
    env, games = make(reward="activity"), {0: PlainGolf(DEFAULT_BOARD, reward="activity")}
    seen = [plain(env.observation_of(state)) for state in range(env.observation_space.n)]
    for state, observation in enumerate(seen):
        game = games[state]
        assert observation == game.observation()
        for action, outcomes in env.P[state].items():
            expected = Counter()
            tops = range(len(game.stock) if action == 7 and 7 in game.legal() else 1)
            for top in tops:
                twin = copy.deepcopy(game)
                twin.stock = twin.stock[top:] + twin.stock[:top]
                paid = twin.step(action) if game.legal() else 0
                after = seen.index(twin.observation())
                games.setdefault(after, twin)
                expected[after, paid, not twin.legal()] += 1 / len(tops)
            assert {outcome[1:]: outcome[0] for outcome in outcomes} == pytest.approx(
                dict(expected)
            )


def test_a_draw_turns_each_rank_as_often_as_the_stock_holds_it():
    env, drawn = make(), Counter()
    env.reset(seed=0)
    for _ in range(2000):
        env.reset()
        drawn[env.observation_of(env.step(7)[0])["waste"]] += 1
    assert chisquare([drawn[7], drawn[3]], [1200, 800]).pvalue > 0.001


def test_the_stocks_order_changes_nothing():
    one, other = (
        make(board=board_text(s, "5H", [["8S"], ["3S"]])) for s in (["9C", "2C"], ["2C", "9C"])
    )
    assert one.P == other.P


def test_the_default_layout_is_a_trap_for_any_greedy_play():
    assert optimum(make(forced_play=True)) <= 0.7 * optimum(make())


def test_the_picture_shows_the_card_that_was_played():
    for action, card in enumerate(["6S", "6D"]):
        env = make(board=board_text([], "5H", [["6S"], ["6D"], ["7C"]]), render_mode="ansi")
        env.reset()
        for move in (1 - action, 2, action):
            *_, info = env.step(move)
        assert f"waste {card}" in env.render()
        assert info["is_success"]


def test_mistakes_are_refused():
    with pytest.raises(InputError, match="more than 100,000 states"):
        make(board=reference("stock_known.jsonl")[0]["board"])
    with pytest.raises(InputError, match="already over"):
        make(board=board_text([], "5H", [["9S"]]))
    env = make(board=board_text([], "5H", [["6S"]]))
    with pytest.raises(ResetNeeded, match="no game"):
        env.step(0)
    env.reset()
    for action in (8, -1, 1.0):
        with pytest.raises(InputError, match="0 to 6 play"):
            env.step(action)
    assert env.step(7)[:3] == (0, -1, False)
    env.step(0)
    with pytest.raises(ResetNeeded, match="is over"):
        env.step(0)


@pytest.mark.parametrize("discount, stays", [(0.9, True), (1, False)])
def test_with_strokes_a_discount_can_make_an_endless_illegal_move_look_best(discount, stays):
    hopeless = "Talon: 2C\nFoundations: 5H\n7C 7D 7H 7S\n9C 9D 9H 9S\nJC JD JH JS\n:\n:\n:\n:"
    (illegal,), (draw,) = (make(board=hopeless, reward="strokes").P[0][action] for action in (0, 7))
    assert (illegal, draw[2:]) == ((1, 0, -1, False), (-12, True))
    assert (sum(illegal[2] * discount**step for step in range(200)) > draw[2]) == stays
