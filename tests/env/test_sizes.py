import hashlib
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from plain_golf import CARDS, LETTERS, SMALLER, PlainGolf, board_text, plain
from scipy import stats

import golf_env
from golf_env.variant import Variant

each_size = pytest.mark.parametrize("size", SMALLER)
# Digests of deal 1, of the last deal, and of the game that seed 0 deals. They can never change.
PINNED = {
    "tiny": ["2b9e1d42174e", "d2286cba7224", "c2e2f1f2e38c"],
    "small": ["3a5ec2aea6ff", "00289ed1a3da", "699e40167ac5"],
    "medium": ["ba836f973d4d", "ac39c9d411e3", "05aeb2c9a488"],
}


def make(size, **keywords):
    return gymnasium.make(SMALLER[size][0], **keywords)


@each_size
@pytest.mark.filterwarnings("error")
def test_it_passes_the_checker_with_the_full_games_spaces(size):
    check_env(make(size, count_cards=True).unwrapped, skip_render_check=True)
    assert make(size).observation_space == gymnasium.make("Golf-v0").observation_space


@each_size
def test_its_deals_are_pinned(size):
    env, found = make(size), []
    for how in ({"options": {"deal": 1}}, {"options": {"deal": 10**20 - 1}}, {"seed": 0}):
        env.reset(**how)
        found.append(hashlib.sha256(env.unwrapped.board_text().encode()).hexdigest()[:12])
    assert found == PINNED[size]


@each_size
@pytest.mark.parametrize("numbered", [False, True])
def test_it_deals_its_whole_deck_uniformly(size, numbered):
    name, ranks, columns, depth, stock = SMALLER[size]
    envs, counts = gymnasium.make_vec(name, 3000), Counter()
    envs.reset(seed=0, options={"deal": range(1, 3001)} if numbered else None)
    for twin in map(PlainGolf, envs.call("board_text")):
        assert [*map(len, twin.columns), len(twin.stock)] == [depth] * columns + [0] * (
            7 - columns
        ) + [stock]
        cards = [*(card for column in twin.columns for card in column), twin.waste, *twin.stock]
        assert sorted(cards) == sorted(CARDS[: 4 * ranks])
        counts.update(enumerate(cards))
    table = [[counts[place, card] for card in CARDS[: 4 * ranks]] for place in range(4 * ranks)]
    assert stats.chi2_contingency(table).pvalue > 0.001


@each_size
@pytest.mark.parametrize(
    ("reward", "forced_play"), [("strokes", False), ("activity", True), ("blend", False)]
)
def test_it_plays_as_plain_golf_does(size, reward, forced_play):
    env, rng = (
        make(size, reward=reward, forced_play=forced_play, count_cards=True),
        np.random.default_rng(0),
    )
    for seed in range(30):
        obs, info = env.reset(seed=seed)
        twin = PlainGolf(env.unwrapped.board_text(), forced_play=forced_play, reward=reward)
        while twin.legal():
            action = twin.legal()[0] if rng.random() < 0.8 else int(rng.integers(8))
            obs, paid, terminated, _, info = env.step(action)
            assert paid == pytest.approx(twin.step(action))
            assert plain([obs, info["action_mask"], terminated]) == [
                twin.observation(),
                twin.mask(),
                not twin.legal(),
            ]


@each_size
@pytest.mark.parametrize("mode", ["NextStep", "SameStep"])
def test_its_batch_returns_what_sync_returns(size, mode):
    ours = gymnasium.make_vec(SMALLER[size][0], 4, count_cards=True, autoreset_mode=mode)
    keywords = {"vectorization_mode": "sync", "vector_kwargs": {"autoreset_mode": mode}}
    theirs = gymnasium.make_vec(SMALLER[size][0], 4, count_cards=True, **keywords)
    *_, info = outcome = ours.reset(seed=[3, 9, 1, 2])
    assert plain(outcome) == plain(theirs.reset(seed=[3, 9, 1, 2]))
    for _ in range(100):
        actions = info["action_mask"].argmax(axis=1)
        *_, info = outcome = ours.step(actions)
        assert plain(outcome) == plain(theirs.step(actions))


@each_size
def test_its_late_starts_and_its_text_keep_to_its_deck_and_columns(size):
    _, ranks, columns, depth, _ = SMALLER[size]
    twins = [PlainGolf(text) for text in golf_env.late_starts(200, cards=9, stock=3, size=size)]
    assert {card[0] for twin in twins for card in twin.stock} == set(LETTERS[:ranks])
    assert (
        np.max([[*map(len, twin.columns)] for twin in twins], axis=0).tolist()
        == ([depth] * columns + [0] * 3)[:7]
    )
    env = make(size, render_mode="ansi")
    env.reset(seed=0)
    assert env.render().splitlines()[0].split() == [str(column) for column in range(columns)]


def test_a_picture_has_no_place_for_a_column_that_the_size_lacks():
    env = make("tiny", render_mode="rgb_array")
    env.reset(seed=0)
    middle = env.render()[100].astype(int)
    assert (
        np.abs(np.diff(middle[:160], axis=0)).max()
        < 5
        > np.abs(np.diff(middle[-160:], axis=0)).max()
    )


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "write", [str.strip, lambda text: text.strip() + "\n", lambda text: text + "\n\n"]
)
def test_a_smaller_board_may_leave_out_the_columns_that_it_lacks(write):
    env = make("tiny")
    env.reset(options={"deal": 1})
    text = env.unwrapped.board_text()
    env.reset(options={"board": write(text)})
    assert env.unwrapped.board_text() == text


@pytest.mark.parametrize(
    ("stock", "columns", "cause"),
    [
        (["6C"], [["2C"]], "has the rank 6, but the tiny size has only A to 5"),
        (["3C"], [[], [], [], [], ["2C"]], "only 4 columns"),
        (["3C"], [["2C", "2D", "2H", "2S"]], "columns of only 3 cards"),
        (CARDS[8:16], [["2C"]], "8 cards in its stock"),
    ],
)
def test_a_position_that_the_size_lacks_is_refused(stock, columns, cause):
    text = board_text(stock, "AH", columns)
    for options in ({"board": text}, {"observation": PlainGolf(text).observation()}):
        with pytest.raises(ValueError, match=cause):
            make("tiny").reset(options=options)
    with pytest.raises(ValueError, match=cause):
        make("tiny", starts=[text])


def test_other_rules_and_unknown_sizes_are_refused():
    with pytest.raises(ValueError, match="no King, and so only standard rules"):
        make("small", rules="wrap")
    with pytest.raises(ValueError, match="'tiny', 'small', 'medium', 'full'"):
        gymnasium.make_vec("Golf-v0", 2, size="huge")


def test_a_variants_key_is_what_releases_have_written():
    variants = [
        Variant("wrap"),
        Variant("wrap", True),
        Variant(size="tiny"),
        Variant(forced_play=True, size="tiny"),
    ]
    assert [variant.key for variant in variants] == ["wrap", "wrap-forced", "tiny", "tiny-forced"]
