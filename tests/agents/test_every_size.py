"""Everything that takes `size`."""

import json
import re
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from PIL import Image
from plain_golf import SMALLER, PlainGolf, board_text
from sb3_contrib import MaskablePPO
from stable_baselines3.common.env_checker import check_env

import golf_agents
from golf_agents.learning.ends_policy import reward_scale
from golf_agents.learning.expert import symmetries
from golf_agents.networks.end_features import could_be_unseen
from golf_agents.networks.policy_features import uncounted
from golf_env.observations import Observations
from golf_env.variant import Variant

each_size = pytest.mark.parametrize("size", SMALLER)


def deal_text(size, number):
    env = gymnasium.make(SMALLER[size][0])
    env.reset(options={"deal": number})
    return env.unwrapped.board_text()


@each_size
@pytest.mark.filterwarnings("error")
def test_sb3s_checker_passes(size):
    check_env(gymnasium.make(SMALLER[size][0], count_cards=True))


@pytest.mark.parametrize("forced_play", [False, True])
def test_both_solvers_agree_with_plain_recursion_on_tiny_deals(forced_play):
    game, winnable = {"size": "tiny", "forced_play": forced_play}, []
    for deal in range(1, 9):
        twin = PlainGolf(deal_text("tiny", deal), forced_play=forced_play)
        assert (
            golf_agents.solve(deal, **game).min_strokes == twin.solve("strokes", sees_stock=True)[0]
        )
        winnable += [deal] * int(twin.solve("win", sees_stock=True)[0])
        for objective in ("win", "strokes"):
            found = golf_agents.solve_hidden(deal, objective=objective, **game).action_values
            assert list(found) == pytest.approx(
                twin.solve(objective, sees_stock=False)[1], abs=1e-4
            )
    assert list(golf_agents.winnable_deals(range(1, 9), **game)) == winnable


def test_the_solvers_refuse_what_the_size_lacks():
    text = board_text(["KD"], "5H", [["4S"]])
    for solve, position in (
        (golf_agents.solve, text),
        (golf_agents.solve_hidden, PlainGolf(text).observation()),
    ):
        with pytest.raises(ValueError, match="has the rank K"):
            solve(position, size="medium")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("size", "wins"), [("tiny", (39, 48, 80)), ("small", (14, 21, 60)), ("medium", (8, 14, 55))]
)
def test_the_shipped_agents_score_as_a_separate_program_measured(size, wins):
    results = golf_agents.benchmark(["greedy", "chain", "ppo"], size=size, deals=range(1, 2001))
    assert [100 * result.win_rate for result in results] == pytest.approx(wins, abs=3.5)
    optimum, (low, high) = results[0].optimal_win_rate, results[0].optimal_win_rate_interval
    assert (100 * optimum, high - low <= 0.006) == (
        pytest.approx({"tiny": 83, "small": 67}.get(size, 66), abs=1.5),
        True,
    )
    assert results[2].percent_of_optimal == pytest.approx(100 * results[2].win_rate / optimum)
    assert results[0].strokes_above_optimal == pytest.approx(
        results[0].mean_strokes - results[0].optimal_strokes
    )
    cleared = np.prod(SMALLER[size][2:4]) - results[0].mean_strokes
    assert results[0].mean_activity == pytest.approx(10 * cleared + 100 * results[0].win_rate)


def test_perfect_play_and_the_expert_reach_the_shipped_optimum_which_its_command_remakes(golf):
    for result in golf_agents.benchmark(
        ["optimal", "expert"], size="tiny", deals=range(1, 1001), adjust_luck=True
    ):
        assert result.adjusted_percent_of_optimal == pytest.approx(100, abs=4)
    assert (
        golf("optimum --size tiny --deals 1-40 --samples 100 --jobs 1 --out again.json").status == 0
    )
    again = json.loads(Path("again.json").read_text())
    for objective, name in (("win", "optimum"), ("strokes", "optimal_strokes")):
        values = [
            golf_agents.solve_hidden(deal, size="tiny", objective=objective).value
            for deal in range(1, 41)
        ]
        assert again[name][0] == pytest.approx(np.mean(values))


def test_nothing_that_is_stored_for_one_size_serves_another(golf):
    line = "benchmark greedy --deals 1-3 --vs-optimal --json"
    for size in ("tiny", "small"):
        expected = np.mean(
            [golf_agents.solve_hidden(deal_text(size, deal)).value for deal in (1, 2, 3)]
        )
        assert golf(line, "--size", size).rows[0]["optimal_win_rate"] == pytest.approx(expected)
    for place, line in enumerate(
        ("benchmark greedy --deals 1", "review greedy --deals 1 --jobs 1", "solve 1")
    ):
        assert golf(f"{line} --size tiny --results {place}.jsonl").status == 0
        for other in ("small", "full"):
            assert "another job" in golf(f"{line} --size {other} --results {place}.jsonl").complaint


def test_a_review_and_a_replay_fit_the_size(golf):
    line = "review greedy --size tiny --deals 1-5 --shuffles 5 --jobs 1"
    assert re.findall(r"stock \d+-\d+", golf(line).out) == ["stock 7-6", "stock 5-4", "stock 3-0"]
    (row,) = golf(line, "--json").rows
    assert (row["size"], len(row["given_away_by_stock"])) == ("tiny", 8)
    assert " 0   1   2   3\n" in golf("review greedy --size tiny --deal 1").out
    moves = int(re.search(r"in (\d+) moves", golf("watch ppo --size tiny --gif game.gif").out)[1])
    assert Image.open("game.gif").n_frames == 4 * moves + 1 < 4 * 20


@pytest.mark.parametrize("guess", [could_be_unseen, uncounted])
def test_a_policy_that_counts_no_cards_supposes_none_that_the_deck_lacks(guess):
    seen = Observations.checked(
        gymnasium.make_vec("GolfSmall-v0", 20, count_cards=True).reset(seed=0)[0]
    )
    supposed = guess(seen, Variant(size="small").shape)
    assert (supposed[:, 6:].any(), set(supposed.sum(axis=1))) == (False, {7})


def test_the_symmetries_of_a_smaller_deck_keep_to_its_ranks():
    assert symmetries(Variant(size="tiny"))[:, :6].tolist() == [
        [0, 1, 2, 3, 4, 5],
        [0, 5, 4, 3, 2, 1],
    ]


@pytest.mark.parametrize(
    "line",
    [
        "ppo --n-envs 32 --batch-size 128 --no-count-cards --reward strokes",
        "expert --games 16 --memory 500",
    ],
)
def test_a_run_trains_on_its_size_and_is_not_judged_on_another_in_silence(golf, line):
    golf(f"train {line} --width 8 --steps 1000 --eval-deals 20 --size small --out run")
    *_, point = json.loads(Path("run/curve.json").read_text())["points"]
    agent = "run@0" if line.startswith("expert") else "run"
    (row,) = golf(f"benchmark {agent} --deals 1-20 --json").rows
    assert (row["mean_strokes"], row["warnings"]) == (pytest.approx(point["mean_strokes"]), [])
    assert (
        "trained under standard rules on the small size"
        in golf(f"benchmark {agent} --size full --deals 1").err
    )


def test_training_scales_a_reward_by_the_cards_of_the_size():
    assert reward_scale("strokes", Variant(size="tiny")) * 12 == pytest.approx(35 / 10)


def test_the_callback_and_the_warnings_read_the_size_from_the_env():
    envs = golf_agents.GolfVecEnv(4, size="tiny", starts=range(1, 4))
    callback = golf_agents.BenchmarkCallback(deals=range(1, 6))
    with pytest.warns(UserWarning, match="trained on 3 of these 5"):
        model = MaskablePPO("MultiInputPolicy", envs, n_steps=16, n_epochs=1).learn(64, callback)
    assert callback.results[64].size == "tiny"
    with pytest.warns(UserWarning):
        (result,) = golf_agents.benchmark(model, size="small", deals=range(1, 6))
    (warning,) = result.warnings  # and none of its starts, since each size has its own deals
    assert "on the tiny size, and is playing under standard rules on the small size" in warning


def test_a_factory_hears_of_a_smaller_size_and_keeps_its_own_on_the_full_one():
    Path("mine.py").write_text(
        "class A:\n def __init__(self, size=64): self.size = size\n def act(self): ..."
    )
    assert [golf_agents.load("mine.py:A", size=size).size for size in ("tiny", "full")] == [
        "tiny",
        64,
    ]
