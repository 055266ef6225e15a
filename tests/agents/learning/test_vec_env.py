import gymnasium
import numpy as np
import pytest
from plain_golf import PlainGolf, plain, reference
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.vec_env import DummyVecEnv

from golf_agents import GolfVecEnv
from golf_env import late_starts

LATE = late_starts(5, cards=4, stock=3)


def both(**keywords):
    pair = (
        GolfVecEnv(3, **keywords),
        DummyVecEnv([lambda: gymnasium.make("Golf-v0", **keywords)] * 3),
    )
    pair[0].seed(pair[1].seed(1))
    return pair


def play(envs):
    history = [envs.reset()]
    for _ in range(25):
        actions = np.array([masks().argmax() for masks in envs.get_attr("action_masks")])
        history += [
            envs.step(actions),
            plain(envs.reset_infos),
            envs.env_method("board_text", indices=1),
        ]
    return plain(history)


@pytest.mark.parametrize(
    "keywords",
    [
        {"starts": range(1, 9), "max_episode_steps": 4},
        {"starts": LATE, "reshuffle": True, "max_episode_steps": 4},
    ],
)
def test_it_plays_as_dummy_vec_env_does_with_starts_and_a_time_limit(keywords):
    ours, theirs = both(**keywords)
    assert play(ours) == play(theirs)
    for envs in (ours, theirs):
        envs.env_method("set_starts", [LATE[0]])
    assert play(ours) == play(theirs)


def test_each_env_takes_its_own_options():
    ours, theirs = both()
    for envs in (ours, theirs):
        envs.set_options([{"observation": PlainGolf(LATE[0]).observation()}, {}, {"deal": 3}])
    assert play(ours) == play(theirs)
    ours.set_options({"deal": [3, 5, 8]})
    ours.reset()
    assert ours.env_method("board_text") == [
        reference("stock_known.jsonl")[n - 1]["board"] for n in (3, 5, 8)
    ]


def test_one_games_stock_can_be_shuffled():
    envs = GolfVecEnv(3, starts=[1])
    envs.reset()
    envs.env_method("shuffle_stock", 0, indices=[1])
    dealt = reference("stock_known.jsonl")[0]["board"]
    assert [text == dealt for text in envs.env_method("board_text")] == [True, False, True]


def test_it_renders_as_dummy_vec_env_does():
    ours, theirs = both(render_mode="rgb_array")
    ours.reset(), theirs.reset()
    assert np.array_equal(ours.render(), theirs.render())
    assert (ours.metadata, ours.get_attr("metadata")) == (
        theirs.metadata,
        theirs.get_attr("metadata"),
    )
    ours, theirs = both(render_mode="ansi")
    ours.reset(), theirs.reset()
    assert ours.env_method("render", indices=[2, 0]) == theirs.env_method("render", indices=[2, 0])


@pytest.mark.parametrize("mode", [None, "ansi", "human"])
def test_only_rgb_array_has_images_and_only_human_shows_moves(mode, monkeypatch):
    shown = []
    monkeypatch.setattr(
        "golf_env.drawing.viewer.Viewer.show", lambda _, board: shown.append(len(board.stock))
    )
    envs = GolfVecEnv(3, render_mode=mode)
    envs.reset()
    envs.step(np.full(3, 7))
    with pytest.warns(UserWarning, match="rgb_array"):
        assert envs.get_images() == [None] * 3
    assert shown == ([16, 15] if mode == "human" else [])


@pytest.mark.filterwarnings("error")
def test_sb3s_checker_passes_on_the_tabular_env():
    check_env(gymnasium.make("GolfTabular-v0"))
