"""The three skills are what their definitions say, and their intervals cover."""

from collections import defaultdict
from itertools import combinations

import numpy as np
import pytest
from plain_golf import board_text
from scipy import stats

import golf_agents
from golf_agents.evaluation.estimates.weighted import score_interval

DRAW = 7
SKILLS = ("which_card", "when_to_stop", "remembering")
SMALL = {"size": "small", "deals": range(1, 41), "shuffles": 20}


def scores(row):
    return [getattr(row, skill) for skill in SKILLS]


def plain_skills(review):
    """The definitions, move by move and pair by pair."""
    sums, twins = defaultdict(float), defaultdict(list)
    for row, action in enumerate(review.actions):
        values = {a: review.action_values[row, a] for a in np.flatnonzero(review.masks[row])}
        if action not in values:
            continue
        best, cards = max(values.values()), [value for a, value in values.items() if a != DRAW]
        if cards:
            sums["stop stake"] += best - max(cards)
        if action == DRAW:
            sums["stop"] += best - values[action]
        else:
            sums["stop"] += best - max(cards)
            sums["card"] += max(cards) - values[action]
            sums["card stake"] += max(cards) - np.mean(cards)
        seen = [review.observations[part][row].tobytes() for part in ("tableau", "waste", "stock")]
        losses = {a: best - value if best - value > 1e-4 else 0 for a, value in values.items()}
        twins[review.games[row] // review.shuffles, *seen].append((action, losses))
    for group in twins.values():
        for (one, own), (other, theirs) in combinations(group, 2):
            weight = min(own[a] + theirs[a] for a in own) / (len(group) - 1)
            sums["weight"] += weight
            sums["told"] += weight * (own[one] == theirs[other] == 0)
            sums["told"] -= weight * (own[other] == theirs[one] == 0)
    optimum = review.optimum * len(review.deals) * review.shuffles
    return {
        "which_card": 100 * (1 - sums["card"] / sums["card stake"]),
        "when_to_stop": 100 * (1 - sums["stop"] / sums["stop stake"]),
        "remembering": 100 * sums["told"] / sums["weight"],
        "which_card_cost": 100 * sums["card"] / optimum,
        "when_to_stop_cost": 100 * sums["stop"] / optimum,
    }


class Slips:
    """Follows `ppo`, but now and then takes any action, legal or not, or gives up."""

    def __init__(self, seed=0):
        self.rng, self.teacher = np.random.default_rng(seed), golf_agents.load("ppo", size="small")

    def act(self, obs, mask):
        slips = self.rng.random(len(mask)) < 0.2
        return np.where(slips, self.rng.integers(-1, 8, len(mask)), self.teacher.act(obs, mask))


@pytest.mark.filterwarnings("ignore:.*illegal moves")
def test_the_scores_and_costs_are_those_of_the_definitions():
    review = golf_agents.review(Slips(), **SMALL)
    expected = plain_skills(review)
    (row,) = golf_agents.skills(Slips(), **SMALL)
    assert {name: getattr(row, name) for name in expected} == pytest.approx(expected, abs=1e-3)
    assert 5 < row.remembering < 95
    assert row == review.skills
    assert row.percent_of_optimal == pytest.approx(review.percent_of_optimal, abs=1e-3)
    assert row.forfeits == review.forfeits > 0
    forfeited = review.given_away_by_kind["illegal moves"]
    assert row.forfeit_cost == pytest.approx(100 * forfeited / review.optimum, abs=1e-3)
    parts = row.percent_of_optimal + row.which_card_cost + row.when_to_stop_cost + row.forfeit_cost
    assert parts == pytest.approx(100)


class Planted:
    """Perfect play, but for one defect."""

    def __init__(self, defect):
        self.defect, self.rng = defect, np.random.default_rng(0)

    def act(self, obs, mask):
        actions, choosing = mask.argmax(axis=1), mask.sum(axis=1) > 1
        obs, mask = {key: part[choosing] for key, part in obs.items()}, mask[choosing]
        values = np.nan_to_num(golf_agents.action_values(obs, mask, size="tiny"), nan=-1)
        if self.defect == "never holds back":
            values[:, DRAW] = -0.5
        else:
            plays = values.argmax(axis=1) != DRAW
            values[plays, :DRAW] = 2 * mask[plays, :DRAW] + self.rng.random((plays.sum(), DRAW))
        actions[choosing] = values.argmax(axis=1)
        return actions


def test_a_planted_defect_scores_zero_on_its_skill_alone():
    agents = {defect: Planted(defect) for defect in ("never holds back", "any card")}
    eager, careless = golf_agents.skills(agents, size="tiny", deals=range(1, 401), shuffles=2)
    assert (eager.which_card, eager.when_to_stop, eager.which_card_cost) == (100, 0, 0)
    assert (careless.when_to_stop, careless.when_to_stop_cost) == (100, 0)
    low, high = careless.which_card_interval
    assert -20 < low < 0 < high < 20


class Hashes:
    """Takes an arbitrary legal action, which depends only on what lies face up."""

    def act(self, obs, mask):
        number = obs["tableau"] @ np.arange(35) ** 2 + obs["waste"] + 3 * obs["stock"]
        drawing_is_rare = np.append(np.ones(DRAW), 0.3)
        return (mask * (2 + np.sin(number[:, None] * np.arange(1, 9))) * drawing_is_rare).argmax(
            axis=1
        )


def test_no_memory_scores_exactly_zero_and_perfect_play_scores_100():
    *forgetful, perfect = golf_agents.skills(["greedy", "chain", Hashes(), "optimal"], **SMALL)
    assert [row.remembering for row in forgetful] == [0, 0, 0]
    assert [*scores(perfect), perfect.percent_of_optimal] == [100] * 4
    for row in (*forgetful, perfect):
        for skill in SKILLS:
            low, high = getattr(row, f"{skill}_interval")
            assert low <= getattr(row, skill) <= high <= 100
            assert low < high


# After two draws a 3 may be on the waste, with a 5 or an Ace left. Those need different cards.
TWINS = board_text(["3C", "5C", "AC"], "9H", [["2S"], ["4S"]])


class Waits:
    """Draws twice. It then plays the 2 if that many 5s are unseen, or else the 4."""

    def __init__(self, fives):
        self.fives = fives

    def act(self, obs, mask):
        choice = np.where(obs["unseen"][:, 4] == self.fives, 0, 1)
        actions = np.where(mask[:, 0] & mask[:, 1], choice, mask.argmax(axis=1))
        return np.where(obs["stock"] > 1, DRAW, actions)


def test_a_memory_that_is_used_backwards_scores_minus_100():
    right, wrong = golf_agents.skills(
        {"right": Waits(1), "wrong": Waits(0)}, deals=[TWINS], shuffles=30
    )
    assert (right.remembering, wrong.remembering) == (100, -100)
    assert (
        right.remembering_interval == wrong.remembering_interval == (-100, 100)
    )  # from one layout


@pytest.mark.parametrize(
    ("game", "absent", "reason"),
    [
        (SMALL | {"forced_play": True}, ["when_to_stop"], "forced play"),
        (SMALL | {"shuffles": 1}, ["remembering"], "one order of each stock"),
        (
            {"deals": [board_text(["KD"], "5H", [["9S"]])]},
            SKILLS,
            "none of these layouts can be won",
        ),
        ({"deals": [board_text([], "5H", [["9S"]])]}, SKILLS, "none of these layouts can be won"),
        (
            {"deals": [board_text(["KD"], "5H", [["6S"]])]},
            SKILLS,
            "no twins that needed different moves",
        ),
    ],
)
def test_a_score_with_nothing_at_stake_is_absent_and_says_why(game, absent, reason):
    rows = golf_agents.skills("chain", **game)
    assert [skill for skill in SKILLS if getattr(rows[0], skill) is None] == list(absent)
    assert [getattr(rows[0], f"{skill}_interval") for skill in absent] == [None] * len(absent)
    assert not set(absent) & set(rows[0].metrics())
    assert reason in " ".join(str(rows).split())
    assert reason in rows.to_frame()["absent"][0]


@pytest.mark.parametrize(
    ("rules", "score"), [("standard", None), ("microsoft", -100), ("wrap", None)]
)
def test_a_score_follows_the_rules(rules, score):
    """Playing the Jack first always wins. The King wins too, if a card may be played on a King."""
    board = board_text([], "QH", [["KS"], ["QS"], ["JS"]])
    assert (
        golf_agents.skills("greedy", deals=[board], shuffles=1, rules=rules)[0].which_card == score
    )


def test_a_review_of_the_strokes_has_scores_but_no_costs():
    row = golf_agents.review("greedy", objective="strokes", **SMALL).skills
    assert (row.when_to_stop, row.remembering, row.which_card_cost) == (0, 0, None)


def test_an_agent_that_never_wins_is_not_below_zero_percent_and_its_costs_add_up():
    class Draws:
        def act(self, obs, mask):
            return np.where(mask[:, DRAW], DRAW, mask.argmax(axis=1))

    percents = []
    for first in range(1, 41, 5):
        (row,) = golf_agents.skills(
            Draws(), size="small", deals=range(first, first + 5), shuffles=2
        )
        assert (
            row.percent_of_optimal + row.which_card_cost + row.when_to_stop_cost
            == pytest.approx(100)
        )
        percents.append(row.percent_of_optimal)
    assert min(percents) == pytest.approx(0, abs=1e-9)


def simulated(rng, runs, layouts, share_with_stakes, truth, seed_spread):
    """Stakes with a long tail. Each is won or lost whole, as a pair of twins is."""
    of_layout = rng.lognormal(0, 0.7, layouts) * (rng.random(layouts) < share_with_stakes)
    stakes = of_layout * rng.exponential(1, (runs, layouts))
    skill = truth + rng.normal(0, seed_spread, (runs, 1))
    return np.where(rng.random(stakes.shape) < (1 + skill) / 2, stakes, -stakes), stakes


@pytest.mark.parametrize(
    ("runs", "layouts", "share_with_stakes", "truth", "seed_spread"),
    [
        (1, 1000, 0.15, 0, 0),
        (1, 200, 0.15, 0, 0),
        (1, 40, 1, 0.4, 0),
        (1, 1000, 0.15, 0.7, 0),
        (5, 1000, 0.15, 0, 0),
        (5, 1000, 0.15, 0.4, 0.1),
        (5, 40, 1, 0.4, 0.2),
    ],
)
def test_a_scores_interval_covers_the_truth(runs, layouts, share_with_stakes, truth, seed_spread):
    rng = np.random.default_rng(0)
    samples = (
        simulated(rng, runs, layouts, share_with_stakes, truth, seed_spread) for _ in range(1000)
    )
    found = [score_interval(gains, stakes, floor=-1) for gains, stakes in samples]
    assert 0.93 <= np.mean([each.low <= truth <= each.high for each in found]) <= 0.98


def test_the_interval_of_a_score_with_no_floor_covers_though_the_losses_are_rare():
    rng, covered = np.random.default_rng(0), []
    for _ in range(1000):
        stakes = rng.exponential(1, (1, 200))
        losses = stakes * rng.exponential(1, stakes.shape) * (rng.random(stakes.shape) < 0.2)
        _, low, high = score_interval(stakes - losses, stakes, floor=-np.inf)
        covered.append(low <= 0.8 <= high)
    assert 0.92 <= np.mean(covered) <= 0.98


def test_with_equal_stakes_the_far_end_of_the_interval_is_wilsons():
    gains = np.repeat([[1.0, -1.0]], [1990, 10], axis=1)
    wilsons = stats.binomtest(1990, 2000).proportion_ci(method="wilson")
    low = score_interval(gains, np.ones_like(gains), floor=-1).low
    assert low == pytest.approx(2 * wilsons.low - 1, abs=2e-5)
    assert score_interval(-gains, np.ones_like(gains), floor=-1).high == pytest.approx(-low)


def test_a_few_layouts_that_agree_prove_no_memory():
    assert score_interval(np.ones((1, 3)), np.ones((1, 3)), floor=-1).low < 0
    assert score_interval(np.ones((1, 30)), np.ones((1, 30)), floor=-1).low > 0.7
    assert score_interval(np.array([[1, 1, 0.99]]), np.ones((1, 3)), floor=-1).low < 0
    assert score_interval(-np.array([[1, 1, 0.99]]), np.ones((1, 3)), floor=-1).high > 0
