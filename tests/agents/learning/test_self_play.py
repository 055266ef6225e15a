import gymnasium
import numpy as np
import pytest
from plain_golf import CARDS, LETTERS, RULES, board_text

import golf_agents
from golf_agents.learning.expert import ExpertLearner, symmetries
from golf_agents.learning.self_play import Samples, returns
from golf_agents.networks.value_net import ValueNet
from golf_agents.storage.config import ExpertConfig
from golf_env.observations import Observations
from golf_env.variant import Variant


def exact_win_chance(tableau, unseen, rules):
    """The value of drawing from a sample's position."""
    deck = {
        rank: [card for card in CARDS if card[0] == letter]
        for rank, letter in enumerate(LETTERS, 1)
    }
    columns = [[deck[rank].pop() for rank in column[::-1] if rank] for column in tableau.tolist()]
    stock = [deck[rank].pop() for rank, count in enumerate(unseen, 1) for _ in range(count)]
    text = board_text(stock, next(cards[0] for cards in deck.values() if cards), columns)
    return golf_agents.solve_hidden(text, rules=rules).action_values[7]


def test_returns_follow_td_lambda_and_stop_at_an_exploring_move():
    best = np.array([[0.1] * 2, [0.2] * 2, [0.4] * 2, [1.0, 0.0]])
    assert returns(best, np.array([0.5, 0.0, 0.5])) == pytest.approx(
        np.array([[0.2, 0.2], [0.7, 0.2], [1.0, 0.0]])
    )


@pytest.mark.parametrize("rules", ["standard", "microsoft"])
def test_exact_labels_are_the_solvers_under_every_symmetry(rules):
    learner = ExpertLearner(
        ExpertConfig(rules=rules, games=150, width=8, exact_size=10**6, batch_size=1500)
    )
    learner.advance(0, 1.0)
    samples = learner._recall(np.random.default_rng(0))
    open_ended = (
        (samples.target[:, 0] > 0.01) & (samples.target[:, 0] < 0.99) & (samples.unseen.sum(1) <= 9)
    )
    errors = [
        abs(exact_win_chance(tableau, unseen, rules) - target[0])
        for tableau, unseen, target in zip(*(part[open_ended] for part in samples), strict=True)
    ]
    assert np.count_nonzero(np.less(errors, 1e-5)) >= 8  # the others are returns


@pytest.mark.parametrize(("rules", "count"), list(zip(RULES, (2, 1, 26), strict=True)))
def test_the_symmetries_are_those_of_the_rules(rules, count):
    maps = symmetries(Variant(rules)).tolist()
    assert (len(maps), list(range(14)) in maps, [0, *range(13, 0, -1)] in maps) == (
        count,
        True,
        count > 1,
    )


@pytest.mark.parametrize("network", ["matching", "summary"])
def test_the_playing_network_gives_what_torch_gives(network):
    config = ExpertConfig(games=16, width=24, learning_rate=0.02, network=network)
    learner = ExpertLearner(config)
    learner.advance(0, 1.0)
    seen = Observations.checked(
        gymnasium.make_vec("Golf-v0", 40, count_cards=True).reset(seed=0)[0]
    )
    in_torch = learner.logits(Samples(seen.tableau, seen.unseen, None)).sigmoid().detach().numpy()
    outputs = ValueNet(learner.weights(), config, Variant()).of_ends(seen.tableau, seen.unseen)
    winnable = outputs[:, 0] > 0  # or slack rules the win out
    assert winnable.sum() > 20
    assert outputs[winnable] == pytest.approx(in_torch[winnable], abs=1e-4)
