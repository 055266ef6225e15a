import copy
import pickle
import random
import subprocess
import sys
import tomllib
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.utils.env_checker import check_env
from plain_golf import PlainGolf, board_text, plain, reference

import golf_env
from golf_env import GolfEnv


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("count_cards", [False, True])
def test_gymnasiums_checker_passes_with_its_render_checks(count_cards):
    check_env(gymnasium.make("Golf-v0", count_cards=count_cards, render_mode="rgb_array").unwrapped)


def test_the_env_loads_no_heavy_library_in_any_render_mode():
    program = """
import sys, gymnasium
for mode in (None, "ansi", "rgb_array", "human"):
    gymnasium.make("golf_env:Golf-v0", render_mode=mode)
print([name for name in ("torch", "pygame", "ray", "golf_agents") if name in sys.modules])"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


def test_numbered_deals_are_pysolfcs():
    env = GolfEnv()
    for row in reference("stock_known.jsonl"):
        env.reset(options={"deal": row["deal"]})
        assert env.board_text() == row["board"]


@pytest.mark.parametrize("deal", [31_999, 32_000, 32_001, 2**31, 10**20 - 1])
def test_deals_from_32000_on_are_shuffled_by_pythons_mersenne_twister(deal):
    """As PySolFC does: Fisher-Yates from the top, on a deck in suit order, dealt from its end."""
    deck, rng = [rank + suit for suit in "CSHD" for rank in "A23456789TJQK"], random.Random(deal)
    for place in range(51, 0, -1):
        other = int(rng.random() * (place + 1))
        deck[place], deck[other] = deck[other], deck[place]
    deck.reverse()
    env = GolfEnv()
    env.reset(options={"deal": deal})
    dealt = PlainGolf(env.board_text())
    expected = ([deck[column:35:7] for column in range(7)], deck[35], deck[36:])
    assert ((dealt.columns, dealt.waste, dealt.stock) == expected) == (deal >= 32_000)


def test_recorded_games_pin_the_seeded_deals():
    for game in reference("recorded_games.jsonl"):
        env = GolfEnv(**game["keywords"])
        env.reset(seed=game["seed"])
        assert env.board_text() == game["board"]
        assert [env.step(int(action))[1] for action in game["actions"]] == game["rewards"]
        env.reset()
        assert env.board_text() == game["next_board"]


def test_seeded_deals_put_every_rank_everywhere_equally_often():
    obs, _ = gymnasium.make_vec("Golf-v0", num_envs=13_000).reset(seed=0)
    places = np.column_stack([obs["tableau"], obs["waste"]]).T
    counts = np.array([np.bincount(place, minlength=14)[1:] for place in places])
    assert (
        330 < ((counts - 1000) ** 2 / 1000).sum() < 540
    )  # chi-squared with 432 degrees of freedom


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_the_stocks_order_shows_nowhere(mode):
    env, rng, reordered = GolfEnv(count_cards=True, render_mode=mode), np.random.default_rng(0), 0
    info = env.reset(seed=3)[1]
    while "is_success" not in info:
        twin, action = copy.deepcopy(env), int(info["action_mask"].argmax())
        twin.shuffle_stock(rng)
        reordered += twin.board_text() != env.board_text()
        assert np.array_equal(twin.render(), env.render())
        outcome = env.step(action)
        assert action == 7 or plain(twin.step(action)) == plain(outcome)
        info = outcome[4]
    assert reordered > 20


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_keeps_the_position_and_the_generator(clone):
    env = gymnasium.make("Golf-v0", render_mode="rgb_array")
    env.reset(seed=1)
    env.step(7)
    env.render()
    twin = clone(env)
    assert plain([twin.step(7), twin.reset()]) == plain([env.step(7), env.reset()])


def test_every_call_returns_fresh_arrays():
    env = GolfEnv(count_cards=True)
    first = env.reset(seed=1)
    kept = plain(first)
    second = env.step(7)
    assert plain(first) == kept
    second[0]["tableau"][:] = second[0]["unseen"][:] = 0
    later = env.step(7)[0]
    assert (later["tableau"].tolist(), later["unseen"].sum()) == (kept[0]["tableau"], 14)


@pytest.mark.parametrize("action", [-1, 8, 2**70, 1.0, "7", None, [1, 2]])
def test_an_action_outside_the_space_raises_and_changes_nothing(action):
    env = GolfEnv()
    env.reset(seed=0)
    before = env.board_text()
    with pytest.raises(ValueError, match="0 to 6 play"):
        env.step(action)
    assert env.board_text() == before


def test_a_step_needs_a_game_under_way():
    env = GolfEnv()
    with pytest.raises(ResetNeeded, match="no game"):
        env.step(7)
    env.reset(options={"board": board_text([], "5H", [["6S"]])})
    env.step(0)
    with pytest.raises(ResetNeeded, match="is over"):
        env.step(7)


@pytest.mark.parametrize(
    ("keywords", "choice"),
    [
        ({"rules": "x"}, "microsoft"),
        ({"reward": 1}, "activity"),
        ({"illegal": ""}, "raise"),
        ({"rule": 1}, "rules"),
    ],
)
def test_a_bad_keyword_is_refused_with_the_choices(keywords, choice):
    for make in (gymnasium.make, gymnasium.make_vec):
        with pytest.raises((ValueError, TypeError), match=choice):
            make("Golf-v0", **keywords)


@pytest.mark.parametrize(
    ("options", "why"),
    [({"dael": 1}, "'deal'"), ({"deal": 0}, "from 1"), ({"deal": 1, "board": ""}, "not both")],
)
def test_a_bad_option_is_refused(options, why):
    with pytest.raises(ValueError, match=why):
        GolfEnv().reset(options=options)


def test_text_rendering_shows_the_cards_in_view():
    env = GolfEnv(render_mode="ansi")
    env.reset(options={"board": board_text(["9C"], "5H", [["KS", "4D"], ["6D"]])})
    assert env.render().split() == [
        *"0123456",
        "KS",
        "6D",
        "4D",
        "stock",
        "1",
        "waste",
        "5H",
        "strokes",
        "3",
    ]


def test_record_video_writes_a_frame_a_move(tmp_path):
    VideoFileClip = pytest.importorskip("moviepy").VideoFileClip

    with gymnasium.wrappers.RecordVideo(
        gymnasium.make("Golf-v0", render_mode="rgb_array"), "videos"
    ) as env:
        env.reset(seed=0)
        for _ in range(3):
            env.step(7)
    with VideoFileClip(next(tmp_path.glob("videos/*.mp4"))) as clip:
        assert (clip.n_frames, clip.size) == (4, [768, 480])


def test_the_human_window_shows_what_rgb_array_returns():
    from golf_env.drawing.viewer import pixels

    with GolfEnv(render_mode="human") as shown, GolfEnv(render_mode="rgb_array") as drawn:
        shown.reset(seed=0), drawn.reset(seed=0)
        assert np.array_equal(pixels(shown._renderer._viewer._window.get_surface()), drawn.render())


@pytest.mark.parametrize("reopened", [False, True])
def test_the_human_window_lives_beside_another_envs(monkeypatch, reopened):
    import pygame

    from golf_env.drawing import viewer

    monkeypatch.setattr(viewer, "RENDER_FPS", 0)
    with GolfEnv(render_mode="human") as shown, GolfEnv(render_mode="rgb_array") as drawn:
        other = gymnasium.make("CartPole-v1", render_mode="human")
        shown.reset(seed=0), drawn.reset(seed=0), other.reset()
        pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_a))
        shown.step(7), drawn.step(7)
        assert [event.key for event in pygame.event.get(pygame.KEYDOWN)] == [pygame.K_a]
        other.close()  # which quits pygame
        if reopened:
            other = gymnasium.make("CartPole-v1", render_mode="human")
            other.reset()
        shown.step(7), drawn.step(7)
        assert np.array_equal(
            viewer.pixels(shown._renderer._viewer._window.get_surface()), drawn.render()
        )
    if reopened:
        other.step(0)
        assert pygame.display.get_surface().size == (600, 400)
        other.close()


def test_stock_pygame_in_the_place_of_pygame_ce_is_named(monkeypatch):
    monkeypatch.delattr("pygame.IS_CE")
    env = GolfEnv(render_mode="rgb_array")
    env.reset()
    with pytest.raises(ImportError, match="pip uninstall -y pygame pygame-ce"):
        env.render()


def test_the_version_is_the_projects():
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert golf_env.__version__ == project["version"]
