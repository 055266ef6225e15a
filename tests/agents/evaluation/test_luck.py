import json
from itertools import permutations

import numpy as np
import pytest
from plain_golf import RULES, board_text

import golf_agents
from golf_agents.evaluation.estimates import all_deals
from golf_env.variant import Variant


class Clumsy:
    """Draws twice for each card that it plays, even when it may not."""

    turn = 0

    def act(self, obs, mask):
        self.turn += 1
        return np.full(len(mask), 7) if self.turn % 3 == 1 else mask.argmax(axis=1)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(("rules", "forced_play"), [("standard", False), ("wrap", True)])
def test_luck_adds_up_to_nothing_over_every_order_of_the_stock(rules, forced_play, monkeypatch):
    monkeypatch.setattr("golf_agents.evaluation.benchmark.job._check_luck", lambda *_: None)
    columns = [["8S", "6S"], ["KS", "4D"], ["5C", "QH"], ["TD"]]
    boards = [
        board_text(order, "5H", columns) for order in permutations(["9C", "7D", "KD", "JC", "3H"])
    ]
    agents = ["greedy", "ppo", Clumsy()]
    results = golf_agents.benchmark(
        agents, rules=rules, forced_play=forced_play, deals=boards, adjust_luck=True
    )
    for result in results:
        assert result.adjusted_win_rate == pytest.approx(result.win_rate, abs=1e-5)
    assert 0.05 < results[1].win_rate < 0.95
    assert np.ptp(results[1].adjusted_win_rate_interval) < 0.8 * np.ptp(
        results[1].win_rate_interval
    )


def test_taking_out_luck_narrows_the_interval_and_agrees_with_it():
    (result,) = golf_agents.benchmark("ppo", deals=range(1, 501), adjust_luck=True)
    assert np.ptp(result.adjusted_win_rate_interval) < 0.6 * np.ptp(result.win_rate_interval)
    assert result.win_rate_interval[0] < result.adjusted_win_rate < result.win_rate_interval[1]


def test_a_mean_that_was_taken_with_other_weights_is_refused(golf, monkeypatch, tmp_path):
    stale = json.loads(all_deals.shipped_path(Variant()).read_text()) | {"weights_sha256": "0"}
    (tmp_path / "stale.json").write_text(json.dumps(stale))
    monkeypatch.setattr(all_deals, "shipped_path", lambda variant: tmp_path / "stale.json")
    assert "golf optimum" in golf("benchmark greedy --adjust-luck").complaint


@pytest.mark.parametrize(("rules", "spread"), list(zip(RULES, (0.005, 0.012, 0.012), strict=True)))
def test_the_shipped_figures_are_what_their_command_gives(golf, rules, spread):
    assert golf(f"optimum --rules {rules} --deals 1-60 --samples 100 --out again.json").status == 0
    with open("again.json") as file:
        again = json.load(file)
    value, low, high = all_deals.optimum_of(Variant(rules))
    assert (high - low < 2 * spread, again["optimum"][1] < value < again["optimum"][2]) == (
        True,
        True,
    )
    assert all_deals.mean_opening(Variant(rules))[0] == pytest.approx(
        again["mean_opening"], abs=0.01
    )
