import copy
import itertools
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from plain_golf import RULES, PlainGolf, board_text, boards, plain, reference
from scipy.stats import chisquare

from golf_env import GolfEnv, GolfVectorEnv, late_starts
from golf_env.errors import InputError

DEALS = {
    row["deal"]: PlainGolf(row["board"]).observation() for row in reference("stock_known.jsonl")[:9]
}
SMALL = board_text(["2C", "4C", "9C", "JC"], "KH", [["7S"], ["7D"]])
OVER = board_text([], "KH", [["7S"]])


def each(observations):
    columns = plain(observations)
    return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


def drawn_orders(envs):
    """Draw the four cards of SMALL in every game."""
    wastes = [envs.step(np.full(envs.num_envs, 7))[0]["waste"].tolist() for _ in range(4)]
    return Counter(zip(*wastes, strict=True))


def test_every_game_is_one_of_the_starts_with_equal_chances():
    Path("small.txt").write_text(SMALL)
    starts = [
        np.int64(3),
        reference("stock_known.jsonl")[4]["board"],
        Path("small.txt"),
        "small.txt",
    ]
    envs = GolfVectorEnv(2000, starts=starts, count_cards=True, max_episode_steps=1)
    envs.reset(seed=0)
    envs.step(np.full(2000, 7))
    dealt = each(envs.step(np.full(2000, 7))[0])  # by the automatic reset
    counts = [dealt.count(start) for start in (DEALS[3], DEALS[5], PlainGolf(SMALL).observation())]
    assert chisquare(counts, [500, 500, 1000]).pvalue > 0.001


@pytest.mark.parametrize("how", ["reshuffle", "observation", "shuffle_stock"])
def test_a_shuffled_stock_is_in_a_uniformly_random_order(how):
    envs = GolfVectorEnv(4800, starts=[SMALL], reshuffle=how == "reshuffle")
    envs.reset(
        seed=0, options={how: PlainGolf(SMALL).observation()} if how == "observation" else None
    )
    if how == "shuffle_stock":
        envs.shuffle_stock(np.random.default_rng(0))
    orders = drawn_orders(envs)
    assert set(orders) == set(itertools.permutations([2, 4, 9, 11]))
    assert chisquare(list(orders.values())).pvalue > 0.001


def test_without_reshuffle_a_start_keeps_its_order():
    envs = GolfVectorEnv(50, starts=SMALL)
    envs.reset(seed=0)
    assert drawn_orders(envs) == {(2, 4, 9, 11): 50}


def test_shuffling_a_batch_forgets_the_old_order_and_leaves_drawn_cards_out():
    orders = []
    for stock in (["5C", "2C", "4C", "9C", "JC"], ["5C", "JC", "2C", "9C", "4C"]):
        envs = GolfVectorEnv(20)
        envs.reset(options={"board": board_text(stock, "KH", [["7S"]])})
        envs.step(np.full(20, 7))
        envs.shuffle_stock(3)
        orders.append(drawn_orders(envs))
    assert orders[0] == orders[1]
    assert {tuple(sorted(order)) for order in orders[0]} == {(2, 4, 9, 11)}


def test_new_starts_apply_from_the_next_game_and_none_deals_at_random_again():
    env, usual = GolfEnv(starts=[1], count_cards=True), GolfEnv(count_cards=True)
    env.reset()
    env.set_starts([2])
    assert env.step(7)[0]["tableau"].tolist() == DEALS[1]["tableau"]
    assert plain(env.reset()[0]) == DEALS[2]
    assert plain(env.reset(options={"deal": 4})[0]) == DEALS[4]
    env.set_starts(None)
    assert plain(env.reset(seed=5)) == plain(usual.reset(seed=5))


@pytest.mark.parametrize(
    ("starts", "why"),
    [
        ([], "holds no deals or boards"),
        (range(1, 10**30), "more than 1,000,000 starts"),
        (500, "a list of deals"),
        ([1, 0], r"starts\[1\]: deal must be"),
        ([1, 2.5], r"starts\[1\]: deal must be"),
        (["missing.txt"], "'missing.txt' is neither a file nor a board"),
        ([1, 2, OVER], r"starts\[2\]: that game is already over"),
    ],
)
def test_bad_starts_are_refused_and_the_old_ones_stay(starts, why):
    env = GolfEnv(starts=[1], count_cards=True)
    with pytest.raises(InputError, match=why):
        env.set_starts(starts)
    assert plain(env.reset()[0]) == DEALS[1]


@pytest.mark.parametrize(("cards", "stock"), [(12, 6), (1, 0), (35, 16)])
def test_late_starts_have_the_sizes_asked_for_and_a_move(cards, stock):
    texts = late_starts(60, cards=cards, stock=stock, seed=1)
    assert texts == late_starts(60, cards, stock, seed=1) != late_starts(60, cards, stock, seed=2)
    assert len(set(texts)) > 50
    for text, rules in itertools.product(texts, RULES):
        game = PlainGolf(text, rules)
        assert (game.strokes(), len(game.stock), len(game.columns)) == (cards, stock, 7)
        assert game.legal()
    GolfEnv(starts=texts)


def test_each_env_of_a_batch_takes_its_own_deal_board_or_observation():
    envs, wanted = GolfVectorEnv(3, count_cards=True), [DEALS[3], DEALS[5], DEALS[8]]
    texts = [reference("stock_known.jsonl")[deal - 1]["board"] for deal in (3, 5, 8)]
    obs, _ = envs.reset(options={"deal": np.array([3, 5, 8])})
    assert each(obs) == wanted == each(envs.reset(options={"board": texts})[0])
    envs.reset(options={"deal": 1})
    partly, _ = envs.reset(
        options={"observation": obs, "reset_mask": np.array([False, True, True])}
    )
    assert each(partly) == [DEALS[1], *wanted[1:]]
    with pytest.raises(InputError, match="one deal or 3 of them, not 2"):
        envs.reset(options={"deal": [1, 2]})
    with pytest.raises(InputError, match="env 2: deal must be"):
        envs.reset(options={"deal": [1, 2, 0]})
    with pytest.raises(InputError, match="a single env takes one observation"):
        GolfEnv().reset(options={"observation": obs})


@given(boards())
def test_an_observation_becomes_a_real_board_that_shows_it(text):
    seen, env = PlainGolf(text).observation(), GolfEnv(count_cards=True)
    obs, info = env.reset(seed=0, options={"observation": seen})
    assert (plain(obs), info["action_mask"].tolist()) == (seen, PlainGolf(text).mask())
    assert (
        plain(env.reset(options={"board": env.board_text()})[0]) == seen
    )  # so no card is there twice


def test_a_batch_starts_from_an_observation_as_sync_does():
    outcomes = []
    for mode in ("sync", "vector_entry_point"):
        envs = gymnasium.make_vec("Golf-v0", 3, vectorization_mode=mode)
        start = envs.reset(seed=[4, 5, 6], options={"observation": DEALS[1]})
        outcomes.append(plain([start, *(envs.step([7, 7, 7]) for _ in range(20))]))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"tableau": [7] * 5 + [0] * 30}, r"5 cards of rank 7"),
        ({"tableau": [7] * 35}, r"35 cards of rank 7"),
        ({"tableau": [2] * 4 + [0] * 31}, r"5 cards of rank 2"),
        ({"unseen": [0] * 12 + [4]}, r"5 cards of rank 13 \(K\)"),
        ({"tableau": [0] * 11 + [7] + [0] * 23}, "a gap in column 2"),
        ({"stock": 5}, "add up to obs.'stock'., which is 5, not to 4"),
        ({"waste": 0}, "between 1 and 13, but has 0"),
        ({"waste": 261}, "but has 261"),
        ({"waste": 2.5}, "whole numbers, but has 2.5"),
        ({"waste": float("nan")}, "but has nan"),
        ({"waste": "K"}, "must be numbers"),
        ({"tableau": [[7], [7, 0]]}, "rows of one length"),
        ({"tableau": [7]}, r"shape \(35,\)"),
        ({"unseen": None}, "count_cards=True"),
    ],
)
def test_an_impossible_observation_is_refused_with_its_cause(change, why):
    obs = {
        key: part
        for key, part in (PlainGolf(SMALL).observation() | change).items()
        if part is not None
    }
    env = GolfEnv()
    env.reset(seed=0)
    twin = copy.deepcopy(env)
    with pytest.raises(InputError, match=why):
        env.reset(seed=1, options={"observation": obs})
    assert plain([env.step(7), env.reset()]) == plain([twin.step(7), twin.reset()])


def test_an_impossible_observation_in_a_batch_is_named():
    envs = GolfVectorEnv(3, count_cards=True)
    obs, _ = envs.reset(seed=0)
    obs["stock"][2] = 3
    with pytest.raises(InputError, match="observation 2: "):
        envs.reset(options={"observation": obs})
