import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_golf import RULES, PlainGolf, board_text, boards, plain

from golf_env import IllegalMoveError


@pytest.mark.parametrize("rules", RULES)
@pytest.mark.parametrize("reward", ["strokes", "activity", "win", "blend"])
@given(
    board=boards() | boards(tallest=1),
    forced_play=st.booleans(),
    rng=st.randoms(use_true_random=True),
)
def test_the_env_plays_as_plain_python_does(rules, reward, board, forced_play, rng):
    env = gymnasium.make(
        "Golf-v0", rules=rules, reward=reward, forced_play=forced_play, count_cards=True
    )
    twin = PlainGolf(board, rules, forced_play, reward)
    obs, info = env.reset(options={"board": board})
    while True:
        assert plain(obs) == twin.observation()
        assert obs in env.observation_space
        assert info["action_mask"].tolist() == twin.mask() == env.unwrapped.action_masks().tolist()
        assert info["strokes"] == twin.strokes()
        if not twin.legal():
            break
        action = rng.choice([twin.legal()[0], rng.choice(twin.legal()), rng.randrange(8)])
        illegal = action not in twin.legal()
        obs, paid, terminated, truncated, info = env.step(action)
        assert (paid, info["illegal"]) == (twin.step(action), illegal)
        assert (terminated, truncated, "is_success" in info) == (
            not twin.legal(),
            False,
            terminated,
        )
    assert info["is_success"] == (twin.strokes() == 0)


@pytest.mark.parametrize(
    ("rules", "on_king", "on_ace"),
    [("standard", "Q", "2"), ("microsoft", "", "2"), ("wrap", "AQ", "2K")],
)
def test_the_rule_sets_differ_at_the_king_and_the_ace(rules, on_king, on_ace):
    env = gymnasium.make("Golf-v0", rules=rules)
    for waste, expected in (("KH", on_king), ("AH", on_ace)):
        _, info = env.reset(
            options={"board": board_text(["7C"], waste, [["AS"], ["2S"], ["QS"], ["KS"]])}
        )
        assert "".join(np.array(list("A2QK"))[info["action_mask"][:4] == 1]) == expected


def test_the_hundredth_illegal_move_in_a_row_ends_the_game_as_it_stands():
    env = gymnasium.make("Golf-v0")
    env.reset(options={"board": board_text(["9C", "9D"], "5H", [["KS", "KD"]])})
    for action in [0] * 99 + [7] + [0] * 99:
        assert not env.step(action)[2]
    _, reward, terminated, _, info = env.step(0)
    assert (reward, terminated, info["is_success"], info["action_mask"].all()) == (
        -3,
        True,
        False,
        True,
    )


def test_a_raised_illegal_move_names_the_cards_and_changes_nothing():
    env = gymnasium.make("Golf-v0", illegal="raise", forced_play=True).unwrapped
    env.reset(options={"board": board_text(["9C"], "5H", [["KS"], ["6D"]])})
    before = env.board_text()
    for action, why in ((0, "KS does not play on 5H"), (2, "empty"), (7, "6D plays on 5H")):
        with pytest.raises(IllegalMoveError, match=why):
            env.step(action)
    assert env.board_text() == before
    env.reset(options={"board": board_text([], "5H", [["6D"]])})
    with pytest.raises(IllegalMoveError, match="the stock is empty"):
        env.step(7)
