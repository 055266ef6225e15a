import copy
import runpy
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from plain_golf import DATA as SAMPLES
from plain_golf import RULES, PlainGolf, board_text, boards

import golf_agents
from golf_agents.data import DATA
from golf_agents.learning.ends_policy import ChainEndsPolicy
from golf_agents.networks import end_features
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.model.chain_ends import ChainEnds
from golf_env.observations import Observations
from golf_env.variant import Variant


def batch_of(*texts):
    return Observations.concatenate(parse_board(text, FULL).observe().at(None) for text in texts)


def plain_ends(twin, first=7):
    """Yield the tableau and the first move of every chain."""
    plays = [action for action in twin.legal() if action != 7]
    if not (twin.forced_play and plays):
        yield tuple(twin.observation()["tableau"]), first
    for action in plays:
        (later := copy.deepcopy(twin)).step(action)
        yield from plain_ends(later, action if first == 7 else first)


@given(text=boards(tallest=2), rules=st.sampled_from(RULES), forced=st.booleans())
def test_chain_ends_are_those_of_plain_recursion(text, rules, forced):
    seen = batch_of(text, text)
    ends = ChainEnds.find(seen.tableau, seen.waste, Variant(rules, forced))
    found = {
        (tuple(ends.tableau[end].ravel()), move)
        for end, move in np.argwhere(ends.first_moves())
        if ends.position[end]
    }
    assert found == set(plain_ends(PlainGolf(text, rules, forced)))


def test_the_matching_finds_a_king_easier_under_its_queen_than_over_it():
    """Counts alone cannot tell these apart."""
    seen = batch_of(
        *(board_text(["JC", "5C"], "9H", [column]) for column in (["KS", "QS"], ["QS", "KS"]))
    )
    rows = end_features.EndFeatures(Variant("standard").adjacency)(
        seen.tableau, seen.unseen, seen.stock
    )
    (_, under), (over, _) = rows[:, [1, 5]]  # the ease of the first and the second card
    assert over < -5 < -1 < under


def test_looking_past_the_last_draws_gives_the_exact_win_chance():
    net = golf_agents.load("expert")._net
    for stock, chance in ((["7C"], 1), (["9C"], 0), (["4C", "5C"], 0.5)):
        text = board_text(
            stock,
            "KH",
            [["3D", "4D", "5D", "6D"]] if len(stock) == 1 else [["6D", "3D", "2D", "3S"]],
        )
        seen, exact = batch_of(text), PlainGolf(text).solve("win", sees_stock=False)[1][7]
        assert net.look_ahead(seen.tableau, seen.unseen, 2)[0, 0] == exact == chance


def test_an_average_of_experts_gives_the_mean_of_their_logits():
    members = [
        DATA / "expert-standard.safetensors",
        SAMPLES / "format-1/expert/weights.safetensors",
    ]
    write_average = runpy.run_path(Path(__file__).parents[3] / "references/average_experts.py")[
        "write_average"
    ]
    write_average(members, Path("both.safetensors"))
    seen = Observations.checked(
        gymnasium.make_vec("Golf-v0", 20, count_cards=True).reset(seed=0)[0]
    )
    outputs = [
        golf_agents.load(path)._net.of_ends(seen.tableau, seen.unseen)[:, 1]
        for path in (*members, "both.safetensors")
    ]
    one, other, both = np.log(outputs) - np.log1p(np.negative(outputs))
    assert both == pytest.approx((one + other) / 2, abs=1e-3)


def test_an_update_reuses_the_rollouts_features_and_gets_the_same_answer(monkeypatch):
    envs = gymnasium.make_vec("Golf-v0", 30, count_cards=True)
    policy = ChainEndsPolicy(
        envs.single_observation_space, envs.single_action_space, lambda _: 0.0, width=8
    )
    obs = {key: torch.as_tensor(part) for key, part in envs.reset(seed=0)[0].items()}
    with torch.no_grad():
        actions, values, log_probs = policy(obs)
    monkeypatch.setattr(end_features, "_describe", None)
    order = torch.randperm(30)
    again = policy.evaluate_actions({key: part[order] for key, part in obs.items()}, actions[order])
    torch.testing.assert_close(again[:2], (values[order], log_probs[order]))
