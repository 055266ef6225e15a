import hashlib

import gymnasium
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_golf import RULES, PlainGolf, board_text, boards
from plain_reader import read_prompt

import golf_env
from golf_env.drawing.prompt import PROMPT_VERSION


@given(boards(), st.sampled_from(RULES), st.booleans())
def test_a_reader_rebuilds_the_position_and_the_rules(text, rules, forced_play):
    game, variant = (
        PlainGolf(text, rules, forced_play),
        {"rules": rules, "forced_play": forced_play},
    )
    prompt = golf_env.describe(game.observation(), game.mask(), **variant)
    assert read_prompt(prompt) == (
        game.observation(),
        [n in game.legal() for n in range(8)],
        variant,
    )
    assert prompt.endswith("The game is over.") == (not game.legal())


def test_reordering_the_stock_changes_no_prompt():
    prompts = set()
    for stock in (["9C", "TD", "KD"], ["KD", "9C", "TD"], ["TD", "KD", "9C"]):
        env = gymnasium.make(
            "Golf-v0", count_cards=True, starts=[board_text(stock, "5H", [["6S"], ["4D"]])]
        )
        obs, info = env.reset(seed=0)
        prompts.add(golf_env.describe(obs, info["action_mask"], env=env))
    assert len(prompts) == 1


def test_a_batch_gets_a_list():
    obs, info = gymnasium.make_vec("GolfSmall-v0", 3, count_cards=True).reset(seed=0)
    rebuilt = [
        read_prompt(prompt)[0]["tableau"] for prompt in golf_env.describe(obs, info["action_mask"])
    ]
    assert rebuilt == obs["tableau"].tolist()


def test_the_words_change_only_with_the_version():
    prompts = []
    for rules, forced_play in zip(RULES, (False, False, True), strict=True):
        game = PlainGolf(
            board_text(["TC", "7D"], "5H", [["6S"], [], ["KC", "4D"]]), rules, forced_play
        )
        prompts.append(
            golf_env.describe(game.observation(), game.mask(), rules=rules, forced_play=forced_play)
        )
    assert (PROMPT_VERSION, hashlib.sha256("".join(prompts).encode()).hexdigest()[:12]) == (
        4,
        "4c400e999f5b",
    )


def test_a_position_of_other_rules_or_without_unseen_is_refused():
    game = PlainGolf(board_text(["9C"], "KH", [["AS"]]), "wrap")
    with pytest.raises(ValueError, match="rules='wrap'"):
        golf_env.describe(game.observation(), game.mask(), rules="standard")
    obs, info = gymnasium.make("Golf-v0").reset(seed=0)
    with pytest.raises(ValueError, match="count_cards=True"):
        golf_env.describe(obs, info["action_mask"])
