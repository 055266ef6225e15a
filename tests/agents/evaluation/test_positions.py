import runpy
from collections import Counter
from itertools import pairwise

import numpy as np
import pytest
from plain_golf import DATA, LETTERS, PlainGolf, board_text

import golf_agents
from golf_agents.evaluation.positions import making
from golf_agents.evaluation.positions.labelled import read_test_set
from golf_agents.jobs.workers import Workers

# A test set never changes.
SETS = {
    "tiny": (5000, 7, "3efc1f2a30a5c85f"),
    "small": (5000, 7, "5897bc80081e05cf"),
    "medium": (5000, 11, "d2f8e4c7830f5d3f"),
    "full": (2000, 16, "89a84b65605ec89e"),
}


class Answers:
    """Gives these actions, to a suite that is asked in one batch."""

    def __init__(self, actions):
        self.actions = actions

    def act(self, obs, mask):
        return self.actions


def cards(ranks):
    return [LETTERS[rank - 1] + "C" for rank in ranks if rank]


def plain_game(suite, row):
    obs = {key: part[row] for key, part in suite.observations.items()}
    stock = cards(np.repeat(range(1, 14), obs["unseen"]))
    columns = [cards(column)[::-1] for column in obs["tableau"].reshape(7, 5)]
    return PlainGolf(board_text(stock, *cards([obs["waste"]]), columns))


@pytest.mark.parametrize("size", SETS)
def test_a_test_set_is_what_it_was_and_tells_moves_apart(size):
    (count, stock, checksum), suite = SETS[size], golf_agents.positions(size)
    assert (len(suite), suite.checksum[:16]) == (count, checksum)
    assert np.all(np.nanmax(suite.action_values, 1) - np.nanmin(suite.action_values, 1) >= 0.05)
    assert max(Counter(suite.layouts).values()) <= 4
    assert np.bincount(suite.observations["stock"])[2:].min() > count / stock / 3
    assert suite.observations["stock"].max() == stock


@pytest.mark.parametrize("size", SETS)
def test_a_test_sets_values_are_the_plain_recursions(size):
    suite = golf_agents.positions(size)
    for row in np.flatnonzero(suite.observations["stock"] <= 3)[:25]:
        values = np.array(plain_game(suite, row).solve("win", False)[1], float)
        np.testing.assert_allclose(suite.action_values[row], values, atol=1e-4)


def test_the_agents_fall_in_order():
    suite = golf_agents.positions("small")
    scores = [suite.score(name) for name in ("random", "greedy", "ppo")]
    assert scores[0].accuracy < 0.55
    assert all(a.accuracy_interval[1] < b.accuracy_interval[0] for a, b in pairwise(scores))
    optimal = suite[:300].score("optimal")
    assert (optimal.accuracy, optimal.given_away) == (1, 0)


def test_the_code_still_makes_the_positions_that_ship():
    made = making.make_positions("tiny", "test 1", 200, (), Workers(), lambda share: None)
    assert set(made.keys()) <= set(read_test_set("tiny").keys())


def test_fresh_positions_follow_their_seed_with_any_jobs_and_are_exact():
    fresh, other = (golf_agents.positions("tiny", count=500, seed=seed) for seed in (1, 2))
    assert len(fresh) == 500
    assert (
        other.checksum != fresh.checksum == golf_agents.positions("tiny", 500, 1, jobs=2).checksum
    )
    values = golf_agents.action_values(fresh.observations, fresh.masks)
    np.testing.assert_allclose(fresh.action_values, values, atol=1e-4)


def test_fresh_positions_leave_out_the_test_sets_even_on_its_own_layouts(monkeypatch):
    dealt = making._dealt
    monkeypatch.setattr(
        making, "_dealt", lambda variant, _, layouts: dealt(variant, "test 1", layouts)
    )
    fresh = golf_agents.positions("tiny", count=300)
    assert not set(fresh._labelled.keys()) & set(read_test_set("tiny").keys())


def test_a_score_is_the_mean_over_positions_and_an_illegal_move_loses_everything():
    suite = golf_agents.positions("small")[:400]
    actions = np.arange(400) % 8
    with pytest.warns(UserWarning, match="illegal moves"):
        score = suite.score(Answers(actions))
    chosen, best = suite.action_values[range(400), actions], np.nanmax(suite.action_values, 1)
    assert score.illegal == pytest.approx(np.isnan(chosen).mean())
    assert score.accuracy == pytest.approx(np.mean(chosen == best))
    assert score.given_away == pytest.approx(np.where(np.isnan(chosen), best, best - chosen).mean())
    early = suite.observations["stock"] >= 6
    assert score.by_stage["early"]["stock"] == [7, 6]
    assert score.by_stage["early"]["accuracy"] == pytest.approx(np.mean((chosen == best)[early]))
    assert sum(stage["positions"] for stage in score.by_stage.values()) == 400


def test_intervals_treat_a_layout_as_the_unit():
    suite = golf_agents.positions("small")[:2000]
    best, worst = np.nanargmax(suite.action_values, 1), np.nanargmin(suite.action_values, 1)
    by_layout, by_row = (
        np.ptp(suite.score(Answers(np.where(units % 2, best, worst))).accuracy_interval)
        for units in (suite.layouts, np.arange(2000))
    )
    assert by_layout > 1.35 * by_row


def test_a_critics_error_is_its_root_mean_square():
    suite = golf_agents.positions("tiny")
    shifted = suite.action_values + np.where(suite.layouts % 2, 0.09, 0)[:, None]
    score = suite.score_values(shifted, "win")
    expected = np.sqrt(np.nanmean((shifted - suite.action_values) ** 2))
    assert score.error_interval[0] < score.error == pytest.approx(expected)
    assert suite.score_values(
        np.nanmax(suite.action_values, 1) - 0.08, "win"
    ).error == pytest.approx(0.08)


@pytest.mark.parametrize("objective", ["blend", "strokes", "activity"])
def test_a_critic_is_scored_under_its_own_objective(objective, monkeypatch):
    suite = golf_agents.positions("tiny")[:120]
    best, by_action = zip(
        *(plain_game(suite, row).solve(objective, False) for row in range(120)), strict=True
    )
    assert suite.score_values(np.array(by_action, float), objective).error == pytest.approx(
        0, abs=1e-3
    )
    monkeypatch.setattr(
        "golf_agents.evaluation.positions.critics.score_groups", None
    )  # now from the cache
    score = suite.score_values(np.array(best) + 0.125, objective)
    assert (score.error, score.objective, score.warnings) == (
        pytest.approx(0.125, abs=1e-3),
        objective,
        (),
    )


@pytest.mark.parametrize(
    ("value", "objective"), [(1.5, "win"), (-0.2, "win"), (-3, "strokes"), (2.3, "blend")]
)
def test_values_that_look_like_another_objectives_are_warned_of(value, objective):
    with pytest.warns(UserWarning, match="the critic has 2 values far out of range"):
        score = golf_agents.positions("tiny")[:4].score_values(
            [value, value, 1.05, -0.05], objective
        )
    assert len(score.warnings) == 1


def test_a_critics_interval_treats_a_layout_as_the_unit():
    suite = golf_agents.positions("small")
    best = np.nanmax(suite.action_values, 1)
    by_layout, by_row = (
        np.ptp(suite.score_values(best + 0.05 * (units % 2), "win").error_interval)
        for units in (suite.layouts, np.arange(len(suite)))
    )
    assert by_layout > 1.7 * by_row


def test_changing_the_arrays_changes_no_score():
    suite = golf_agents.positions("tiny")[:100]
    before = suite.score("greedy")
    suite.action_values[:], suite.masks[:], suite.observations["waste"][:] = 0, True, 1
    assert suite.score("greedy") == before


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (np.zeros((9, 7)), "shape"),
        (np.full(9, np.inf), "finite"),
        (np.full((9, 8), np.nan), "finite"),
        ("x", "numbers"),
        (np.full(9, 55.0), "is 55.0, but it must be finite, and win chances lie between 0 and 1"),
        (np.full((9, 8), -12), r"position 0, for the legal action \d, is -12.0"),
    ],
)
def test_a_critics_bad_values_are_refused(values, cause):
    with pytest.raises(ValueError, match=cause):
        golf_agents.positions("tiny")[:9].score_values(values, "win")


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"count": 10**6 + 1}, "count"),
        ({"count": 0}, "count"),
        ({"seed": 1}, "no seed"),
        ({"size": "big"}, "size"),
    ],
)
def test_bad_requests_are_refused(keywords, cause):
    with pytest.raises(ValueError, match=cause):
        golf_agents.positions(**{"size": "tiny"} | keywords)


def test_an_agent_that_needs_history_is_refused():
    class Remembers:
        def act(self, obs, mask, games):
            return mask.argmax(-1)

    with pytest.raises(ValueError, match="no history"):
        golf_agents.positions("tiny").score(Remembers())


def test_the_command_gives_the_calls_figures_with_any_jobs(golf):
    suite = golf_agents.positions("tiny")
    rows = golf("positions random greedy --size tiny --seed 3 --jobs 2 --json").rows
    assert rows == [suite.score(name, seed=3).as_dict() for name in ("random", "greedy")]
    table = golf("positions greedy --size tiny --first 100").out
    assert f"{100 * suite[:100].score('greedy').accuracy:.1f} (" in table
    assert "no_such" in golf("positions greedy no_such --size tiny").complaint


def test_the_examples_students_beat_greedy():
    example = runpy.run_path(str(DATA.parents[1] / "docs/examples/clone_answer_key.py"))
    students = [example["clone"](4000, 300), example["dagger"](2, 300, 40, 200)]
    greedy, *taught = map(golf_agents.positions("small").score, ["greedy", *students])
    assert all(score.given_away < greedy.given_away for score in taught)


def test_a_score_follows_its_seed_and_can_withhold_unseen():
    class Blind:
        def act(self, obs, mask):
            assert "unseen" not in obs
            return mask.argmax(axis=1)

    suite = golf_agents.positions("tiny")[:60]
    one, again, other = (suite.score("random", seed=seed).actions.tolist() for seed in (1, 1, 2))
    assert one == again != other
    assert not suite.score(Blind(), count_cards=False).count_cards
    assert golf_agents.Curve(size="tiny", deals=[1], count_cards=False).add(1, Blind()).games == 1


def test_an_exact_critic_on_one_layout_could_still_miss_by_at_most_a_whole_win():
    suite = golf_agents.positions("tiny")[:1]
    score = suite.score_values(np.nanmax(suite.action_values, 1), "win")
    assert score.error_interval == (0, 1)
