"""Agents are told apart by how they play, and each plays with what it trained on."""

import re
from pathlib import Path
from types import SimpleNamespace

import gymnasium
import numpy as np
import pytest
import torch
from plain_golf import PlainGolf, board_text
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.policies import MaskableMultiInputActorCriticPolicy

import golf_agents

GAMES = {"size": "tiny", "deals": range(1, 31)}
SHORT = {"n_steps": 16, "n_epochs": 1, "seed": 0}


class Prefers:
    def __init__(self, scores):
        self.scores = scores

    def act(self, obs, mask):
        return np.where(mask, self.scores, -1).argmax(axis=1)


class OutsideTorch(MaskableMultiInputActorCriticPolicy):
    """Its weights are no part of its `state_dict`, as with sbx."""

    def predict(self, observation, *_, action_masks=None, **__):
        return self.player.act(observation, action_masks), None


def envs(size):
    return golf_agents.GolfVecEnv(8, size=size, reward="blend", count_cards=True)


def test_copies_of_one_agent_do_not_pass_for_seeds():
    group = [
        Prefers(np.arange(8)),
        Prefers(np.arange(8)[::-1]),
        Prefers(np.arange(8)),
        Prefers(np.arange(8)),
    ]
    with pytest.warns(UserWarning, match="A has 3 runs that played every game alike"):
        golf_agents.benchmark({"A": group}, **GAMES)
    assert golf_agents.benchmark({"A": group[:2]}, **GAMES)[0].warnings == ()
    with pytest.raises(ValueError, match="twice"):
        golf_agents.benchmark("greedy", baseline=[group[0], group[0]], **GAMES)


def test_the_checksum_of_ones_own_agent_follows_its_moves():
    agents = [Prefers(scores) for scores in (np.arange(8), np.arange(8)[::-1], np.arange(8))]
    first, other, again = (result.checksum for result in golf_agents.benchmark(agents, **GAMES))
    assert first == again != other


def test_models_whose_weights_lie_outside_torch_are_not_twins():
    models = [
        MaskablePPO(OutsideTorch, envs("tiny"), **SHORT | {"seed": seed}) for seed in range(2)
    ]
    models[0].policy.player, models[1].policy.player = (
        Prefers(np.arange(8)),
        Prefers(np.arange(8)[::-1]),
    )
    (group,) = golf_agents.benchmark({"A": models}, **GAMES)
    assert group.runs[0].checksum != group.runs[1].checksum


def test_an_experts_budget_is_part_of_its_checksum():
    names = ["expert", "expert@25", "expert@0", golf_agents.load("expert@0")]
    usual, same, quick, loaded = (
        result.checksum for result in golf_agents.benchmark(names, size="tiny", deals=[1])
    )
    assert usual == same != quick == loaded


def test_any_agent_can_forfeit():
    class Quitter:
        def act(self, obs, mask):
            return np.where(obs["waste"] == 6, -1, mask.argmax(axis=1))

    board = board_text(["9C", "7D"], "5H", [["6S"], ["5C", "4D"], ["8S"]])
    with pytest.warns(UserWarning, match="Quitter forfeited 1 of its games"):
        (result,) = golf_agents.benchmark(Quitter(), deals=[board])
        review = golf_agents.review(Quitter(), [board], shuffles=1, objective="strokes")
    for judged in (result, review):
        assert (judged.forfeits, judged.illegal_moves, judged.replies, judged.prompt_version) == (
            1,
            0,
            None,
            None,
        )
    assert (result.mean_strokes, len(review)) == (3, 2)
    assert review.mean_given_away == pytest.approx(3 - PlainGolf(board).solve("strokes", False)[0])


@pytest.mark.filterwarnings("ignore")
def test_an_object_that_plays_through_a_loaded_agent_keeps_its_training_deals():
    golf_agents.train(
        "ppo", out="run", size="tiny", starts="1-7", steps=256, n_envs=16, width=8, eval_deals=0
    )
    holder = SimpleNamespace(act=golf_agents.load("run", size="tiny").act)
    assert golf_agents.benchmark(holder, **GAMES)[0].warnings == (
        "trained on 7 of these 30 deals, which flatters it",
    )


@pytest.mark.filterwarnings("ignore")
def test_a_models_warning_names_the_envs_that_it_trained_on():
    model = MaskablePPO("MultiInputPolicy", envs("tiny"), **SHORT).learn(128)
    model.set_env(envs("small"))

    def warnings_on(size):
        return golf_agents.benchmark(model, size=size, deals=[1])[0].warnings

    assert (
        warnings_on("tiny"),
        "trained under standard rules on the tiny" in warnings_on("small")[0],
    ) == (
        (),
        True,
    )
    model.learn(128)
    assert warnings_on("tiny") == warnings_on("small") == ()


def action_chances(model, obs, masks):
    with torch.no_grad():
        return model.policy.get_distribution(
            model.policy.obs_to_tensor(obs)[0], masks
        ).distribution.probs


@pytest.mark.filterwarnings("ignore")
def test_a_chain_ends_policy_follows_a_curriculum_over_the_sizes():
    model = MaskablePPO(golf_agents.ChainEndsPolicy, envs("tiny"), **SHORT).learn(128)
    suite, tiny = golf_agents.positions("small")[:300], golf_agents.positions("tiny")[:300]
    judged = suite.score(model).actions.tolist()
    assert model.policy.variant.size == "tiny"
    model.set_env(envs("small"))
    assert (
        model.predict(suite.observations, action_masks=suite.masks, deterministic=True)[0].tolist()
        == judged
    )
    model.learn(128).save("model")
    chances = [
        action_chances(each, tiny.observations, tiny.masks)
        for each in (model, MaskablePPO.load("model"))
    ]
    torch.testing.assert_close(*chances)
    assert tiny.score("model.zip").actions.tolist() == chances[0].argmax(1).tolist()


@pytest.mark.parametrize("name", ["ppo", "expert@0"])
def test_shipped_weights_play_a_smaller_size_with_the_features_that_they_trained_on(name):
    obs, info = gymnasium.make_vec("GolfSmall-v0", 500, count_cards=True).reset(seed=0)
    told, untold = (
        golf_agents.load(name, size=size).act(obs, info["action_mask"])
        for size in ("small", "full")
    )
    assert told.tolist() == untold.tolist()


def test_minus_one_forfeits_where_all_eight_actions_are_legal(golf):
    board = board_text(
        ["9C"], "5H", [[card] for card in ("4C", "4D", "4H", "4S", "6C", "6D", "6H")]
    )
    Path("board.txt").write_text(board)
    Path("quits.py").write_text("class A:\n def act(self, obs, mask): return [-1] * len(mask)")
    with pytest.warns(UserWarning, match="forfeited 1 of its games"):
        (result,) = golf_agents.benchmark(agent := golf_agents.load("quits.py:A"), deals=[board])
        review = golf_agents.review(agent, [board], shuffles=1, objective="strokes")
    assert (result.forfeits, result.outcomes.tolist(), review.actions.tolist()) == (
        1,
        [(7, 0, 0)],
        [-1],
    )
    assert (
        review.given_away_by_kind["illegal moves"]
        == 7 - PlainGolf(board).solve("strokes", False)[0]
    )
    review.report("page.html")
    assert "it chose to forfeit" in Path("page.html").read_text()
    assert re.search(
        "5H +forfeit +play", golf("review quits.py:A --board board.txt --objective strokes").out
    )
