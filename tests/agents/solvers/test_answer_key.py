import random

import gymnasium
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plain_golf import CARDS, RULES, PlainGolf, board_text, boards

import golf_agents
from golf_agents.solvers.hidden import answer_key, solve
from golf_env.system import memory

OBJECTIVES = ("win", "strokes", "activity", "blend")
BOARD = board_text(["9C", "7D", "KD"], "5H", [["6S"], ["5C", "4D"], ["8S"]])


def as_batch(seen):
    return {key: np.array([each[key] for each in seen]) for key in seen[0]}


def logged(game, rng, objective="win"):
    """A row for each position of a random game, the last included.

    A row holds the observation, the mask and the exact values.
    """
    rows = []
    while True:
        values = [np.nan if value is None else value for value in game.solve(objective, False)[1]]
        rows.append((game.observation(), game.mask(), values))
        if not game.legal():
            return rows
        game.step(rng.choice(game.legal()))


def label(rows, *arguments, **keywords):
    seen, masks, _ = zip(*rows, strict=True)
    return golf_agents.action_values(
        as_batch(seen), np.array(masks), *arguments, **{"rules": "standard"} | keywords
    )


@pytest.mark.parametrize("objective", OBJECTIVES)
@pytest.mark.parametrize("rules", RULES)
@settings(max_examples=8)
@given(
    st.lists(boards(3, 5), min_size=1, max_size=3), st.booleans(), st.randoms(use_true_random=True)
)
def test_values_equal_the_plain_recursions_with_and_without_games(
    objective, rules, texts, forced_play, rng
):
    games = [logged(PlainGolf(text, rules, forced_play), rng, objective) for text in texts]
    mixed = [(f"game {n}", row) for n, game in enumerate(games) for row in game]
    rng.shuffle(mixed)
    ids, rows = zip(*mixed, strict=True)
    for games in (None, ids):
        values = label(rows, games, objective, rules=rules, forced_play=forced_play)
        np.testing.assert_allclose(values, [row[2] for row in rows], rtol=0, atol=1e-4)


def rollout(size, reward="win", envs=8, steps=40):
    """Return observations, masks and ids, as a trainer logs them."""
    batch = gymnasium.make_vec(
        "Golf-v0", envs, size=size, reward=reward, count_cards=True, autoreset_mode="SameStep"
    )
    (obs, info), agent = batch.reset(seed=1), golf_agents.load("chain", size=size)
    games, log = np.arange(envs), []
    for _ in range(steps):
        log.append(obs | {"mask": info["action_mask"], "game": games})
        obs, _, ended, _, info = batch.step(agent.act(obs, info["action_mask"]))
        games = games + envs * ended
    seen = {key: np.concatenate([step[key] for step in log]) for key in log[0]}
    return seen, seen.pop("mask"), seen.pop("game")


@pytest.mark.parametrize("reward", OBJECTIVES)
def test_a_value_is_the_expected_return_of_the_reward_that_it_names(reward):
    """With one rank in the stock, perfect play has one return."""
    board = board_text(["3C", "3D"], "5H", [["9S", "6S"], ["2C", "4D"]])
    env = gymnasium.make("Golf-v0", reward=reward, count_cards=True, starts=[board])
    (obs, info), sign = env.reset(seed=0), -1 if reward == "strokes" else 1
    promised, paid, ended = [], [], False
    while not ended:
        values = sign * golf_agents.action_values(obs, info["action_mask"], objective=reward)
        obs, reward_now, ended, _, info = env.step(int(np.nanargmax(values)))
        promised.append(np.nanmax(values))
        paid.append(reward_now)
    assert promised == pytest.approx(np.cumsum(paid[::-1])[::-1], abs=1e-4)


def test_a_game_costs_one_sweep_and_workers_change_nothing(monkeypatch):
    obs, masks, games = rollout("small")
    shared = golf_agents.action_values(obs, masks, games, jobs=2)
    sweeps, run_sweep = [], solve.run_sweep
    monkeypatch.setattr(solve, "run_sweep", lambda *given: sweeps.append(1) or run_sweep(*given))
    np.testing.assert_array_equal(golf_agents.action_values(obs, masks, games), shared)
    assert len(sweeps) == len(set(games))


@pytest.mark.parametrize(("small_bytes", "sizes"), [(0, [1] * 5), (10**12, [2, 2, 1])])
def test_the_largest_game_goes_first_and_only_small_games_share_a_task(
    monkeypatch, small_bytes, sizes
):
    games = [PlainGolf(board_text(["9C"], "5H", [CARDS[:height]])) for height in (2, 5, 1, 4, 3)]
    tasks, score_groups = [], answer_key.score_groups

    def noted(starts, *others):
        tasks.append(np.count_nonzero(starts.tableau, axis=(1, 2)).tolist())
        return score_groups(starts, *others)

    monkeypatch.setattr(answer_key, "score_groups", noted)
    monkeypatch.setattr(answer_key, "SMALL_BYTES", small_bytes)
    monkeypatch.setattr(answer_key, "SMALL_PER_TASK", 2)
    values = label([(game.observation(), game.mask(), None) for game in games], objective="strokes")
    assert ([*map(len, tasks)], np.concatenate(tasks).tolist()) == (sizes, [5, 4, 3, 2, 1])
    assert values[:, 7] == pytest.approx([game.solve("strokes", False)[1][7] for game in games])


def test_an_empty_batch_has_no_values():
    obs, masks, games = rollout("tiny", steps=1)
    nothing = {key: part[:0] for key, part in obs.items()}
    assert golf_agents.action_values(nothing, masks[:0], games[:0]).shape == (0, 8)


def test_other_rules_are_refused_with_those_that_fit():
    game = PlainGolf(board_text(["9C"], "KH", [["AS"]]), "wrap")
    with pytest.raises(
        ValueError, match=r"row 0: the mask allows the actions \[0, 7\].*rules='wrap'"
    ):
        label([(game.observation(), game.mask(), None)])


@pytest.mark.parametrize(
    ("other", "cause"),
    [
        (
            board_text(["9C", "7D", "KD"], "6S", [[], ["5C", "4D"], ["9S"]]),
            "columns hold different cards",
        ),
        (board_text(["9C", "7D", "QD"], "6S", [[], ["5C", "4D"], ["8S"]]), "stock holds a card"),
        (
            board_text(["9C", "7D", "KD"], "2S", [[], ["5C", "4D"], ["8S"]]),
            "neither played nor drawn",
        ),
    ],
)
def test_rows_that_cannot_be_from_one_game_are_refused(other, cause):
    rows = [(game.observation(), game.mask(), None) for game in map(PlainGolf, (BOARD, other))]
    assert np.isfinite(label(rows, [4, 5])[:, 7]).all()
    with pytest.raises(ValueError, match=f"rows 0 and 1 have the id 4 .*{cause}"):
        label(rows, [4, 4])


def test_an_id_that_outlives_an_autoreset_is_refused():
    obs, masks, games = rollout("tiny")
    with pytest.raises(ValueError, match="after an autoreset too"):
        golf_agents.action_values(obs, masks, games % 8)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"games": [1, 2]}, "an id for each row"),
        ({"games": 0.5}, "whole numbers or strings"),
        ({"objective": "points"}, "objective"),
        ({"mask": [1] * 7}, r"shape \(8,\)"),
        ({"unseen": None}, "unseen"),
        ({"unseen": [0, 0, 0, 0, 3] + [0] * 8}, "four"),
        ({"stock": 2}, "stock"),
        ({"size": "tiny"}, "tiny"),
    ],
)
def test_bad_input_is_refused_by_its_cause(change, cause):
    game = PlainGolf(BOARD)
    obs = game.observation()
    obs = {key: part for key in obs if (part := change.get(key, obs[key])) is not None}
    keywords = {key: change[key] for key in change.keys() - game.observation().keys()}
    with pytest.raises(ValueError, match=cause):
        golf_agents.action_values(obs, **{"mask": game.mask(), "rules": "standard"} | keywords)


def test_a_batch_that_cannot_fit_is_refused_before_any_sweep(monkeypatch):
    rows = logged(PlainGolf(BOARD), random.Random(0)) * 1000
    monkeypatch.setattr(memory, "free_memory", lambda: 10**6)
    with pytest.raises(ValueError, match="labelling these positions"):
        label(rows)
