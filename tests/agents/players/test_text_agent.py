import json
import random
import re
import runpy
import sys
import threading
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from plain_golf import PlainGolf, board_text
from plain_reader import as_greedy, from_the_key, move, read_prompt

import golf_agents
from golf_agents import TextAgent

BOARD = board_text(["9C", "7D"], "5H", [["6S"], ["5C", "4D"], ["8S"]])
GAMES = {"size": "tiny", "deals": range(1, 31)}
FACTORY = """
import os

from plain_reader import as_greedy

import golf_agents


def ask(prompts):
    with open("asked", "a") as log:
        log.write("x" * len(prompts))
    return [as_greedy(prompt) for prompt in prompts]


def agent():
    return golf_agents.TextAgent(ask)


def mute():
    return golf_agents.TextAgent(lambda prompts: ["Hm."] * len(prompts))
"""


class Model:
    """It holds a lock, as an API's client does, and so cannot be sent to a worker."""

    def __init__(self, reply=as_greedy, fails_after=None):
        self.reply, self.fails_after, self.asked, self.lock = (
            reply,
            fails_after,
            [],
            threading.Lock(),
        )

    def __call__(self, prompts):
        if self.fails_after is not None and len(self.asked) >= self.fails_after:
            self.fails_after = None
            raise ConnectionError("rate limit")
        self.asked += prompts
        return [self.reply(prompt) for prompt in prompts]


def in_turn(*said):
    waiting = iter(said)
    return Model(lambda prompt: next(waiting))


@pytest.fixture
def factory():
    Path("model.py").write_text(FACTORY)
    Path("asked").touch()


@pytest.mark.parametrize("variant", [{"size": "small"}, {"rules": "wrap", "forced_play": True}])
def test_a_model_that_answers_as_greedy_plays_greedys_games_and_no_forced_move_is_asked(variant):
    model = Model()
    text, greedy = golf_agents.benchmark(
        [TextAgent(model), "greedy"], deals=range(1, 41), jobs=2, **variant
    )
    assert text.outcomes.tolist() == greedy.outcomes.tolist()
    assert (text.replies, text.prompt_version, text.warnings) == (len(model.asked), 4, ())
    assert greedy.prompt_version is None
    assert all(sum(read_prompt(prompt)[1]) > 1 for prompt in model.asked)


def test_scripted_models_get_their_exact_figures_as_agents_and_by_the_reward():
    suite = golf_agents.positions("tiny")[:300]
    records = json.loads(json.dumps(suite.to_records(), allow_nan=False))
    columns = {
        "action_values": [record["action_values"] for record in records],
        "trainer_state": None,
    }
    for reply, expected in (
        (from_the_key, suite.score("optimal")),
        (as_greedy, suite.score("greedy")),
    ):
        score = suite.score(TextAgent(Model(reply), name="scripted"))
        figures = ("accuracy", "accuracy_interval", "given_away", "given_away_interval", "by_stage")
        assert all(getattr(score, name) == getattr(expected, name) for name in figures)
        assert (score.agent, score.prompt_version) == ("scripted", 4)
        said = [reply(record["prompt"]) for record in records]
        rewards = golf_agents.text_reward(prompts=[], completions=said, **columns)
        assert (-np.mean(rewards), np.mean(np.equal(rewards, 0))) == (
            expected.given_away,
            expected.accuracy,
        )


def test_a_test_set_asks_once_and_counts_the_faults_apart():
    suite = golf_agents.positions("tiny")[:4]
    best, worst = np.nanargmax(suite.action_values[2]), np.nanargmin(suite.action_values[3])
    model = in_turn("Hm.", "Answer: column 7", move(best), move(worst))
    with pytest.warns(UserWarning, match="1 unreadable and 1 illegal replies in 4"):
        score = suite.score(TextAgent(model))
    assert (score.unreadable, score.illegal, score.accuracy) == (0.25, 0.25, 0.25)
    values = np.nanmax(suite.action_values, 1)
    assert 4 * score.given_away == pytest.approx(
        values[[0, 1, 3]].sum() - suite.action_values[3, worst]
    )


def test_a_bad_reply_is_asked_again_once_with_the_reason():
    game, model = (
        PlainGolf(BOARD),
        in_turn("Hm.", "Answer: column 2", "Answer: column 3", "Answer: draw"),
    )
    agent = TextAgent(model)
    assert [agent.act(game.observation(), game.mask()) for _ in range(2)] == [1, 7]
    assert model.asked[1].startswith(model.asked[0])
    assert "could not be read" in model.asked[1]
    assert '"column 3", which is not a legal' in model.asked[3]
    assert agent.counts == {"replies": 4, "unreadable": 1, "illegal": 1, "forfeits": 0}


@pytest.mark.filterwarnings("ignore:.*forfeited")
def test_a_second_bad_reply_forfeits_at_no_further_cost():
    said = ("Answer: column 1", "Answer: column 5", "Hm.")
    (result,) = golf_agents.benchmark(TextAgent(in_turn(*said)), deals=[BOARD])
    review = golf_agents.review(
        TextAgent(in_turn(*said[1:])), [BOARD], shuffles=1, objective="strokes"
    )
    assert review.given_away.tolist() == [
        pytest.approx(4 - PlainGolf(BOARD).solve("strokes", False)[0])
    ]
    for judged, asked in ((result, 3), (review, 2)):
        counts = (judged.replies, judged.unreadable_replies, judged.illegal_moves, judged.forfeits)
        assert counts == (asked, 1, 1, 1)
        assert "forfeited 1 of its games" in judged.warnings[0]
    assert result.mean_strokes == 3


class Passes:
    def __init__(self, inner):
        self.inner = inner

    def act(self, obs, mask):
        return self.inner.act({key: part[::-1] for key, part in obs.items()}, mask[::-1])[::-1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("game", [{"size": "tiny"}, {"rules": "wrap", "forced_play": True}])
def test_an_object_that_passes_act_on_is_judged_as_its_model_is(game):
    def reply(prompt):
        return ("Hm.", "Answer: column 7", as_greedy(prompt), as_greedy(prompt))[
            sum(prompt.encode()) % 4
        ]

    def judged(make):
        (result,) = golf_agents.benchmark({"it": make()}, deals=range(1, 21), jobs=2, **game)
        score = golf_agents.positions("tiny")[:40].score(make())
        figures = result.as_dict() | {"seconds_per_game": 0, "checksum": 0}
        return (
            figures,
            result.outcomes.tolist(),
            score.actions.tolist(),
            score.warnings,
            score.prompt_version,
        )

    direct = judged(lambda: TextAgent(Model(reply)))
    assert judged(lambda: Passes(TextAgent(Model(reply)))) == direct
    assert (direct[0]["forfeits"] > 5, 0 < direct[0]["illegal_moves"] < 100) == (True, True)


def test_a_loop_of_ones_own_pays_nothing_more_for_a_forfeit():
    game, model = PlainGolf(BOARD), Model(lambda prompt: "Hm.")
    agent = TextAgent(model)
    while game.legal():
        game.step(agent.act(game.observation(), game.mask()))
    assert (len(model.asked), agent.counts["forfeits"], game.strokes()) == (2, 1, 4)


@pytest.mark.parametrize(
    ("ask", "cause"),
    [
        (lambda prompts: 1 / 0, "ZeroDivisionError"),
        (lambda prompts: ["draw"], "1 replies to 3 prompts"),
        (lambda prompts: "abc", "a list of replies, not str"),
        (lambda prompts: [{}] * 3, "as text, not as dict"),
    ],
)
def test_an_ask_that_fails_stops_the_work(ask, cause):
    with pytest.raises(ValueError, match=cause):
        golf_agents.positions("tiny")[:3].score(TextAgent(ask))


@pytest.mark.parametrize("name", [None, "a model"])
@pytest.mark.parametrize(
    "work",
    [
        lambda agent: golf_agents.benchmark(agent, shuffles=4, **GAMES)[0].replies,
        lambda agent: golf_agents.review(agent, shuffles=4, **GAMES).replies,
        lambda agent: golf_agents.positions("tiny")[:250].score(agent).positions,
    ],
)
def test_the_file_that_an_error_names_pays_for_no_reply_twice_and_nothing_reads_it_unasked(
    work, name
):
    rng = random.Random(0)
    model = Model(
        lambda prompt: move(rng.choice(np.flatnonzero(read_prompt(prompt)[1]))), fails_after=200
    )
    with pytest.raises(ValueError, match="rate limit") as caught:
        work(unasked := TextAgent(model, name=name, batch_size=100))
    file = re.search("replies='(.*)'", str(caught.value))[1]
    assert work(TextAgent(model, name="a model", replies=file, batch_size=99)) == len(model.asked)
    model.asked.clear()
    assert work(unasked) == len(model.asked)
    with pytest.raises(ValueError, match="a model"):
        TextAgent(model, name="another", replies=file)


def test_any_error_names_the_replies_once_there_are_some(capsys):
    class Breaks(Passes):
        def act(self, obs, mask):
            return 1 / 0 if self.inner.counts["replies"] else super().act(obs, mask)

    game, agent = PlainGolf(BOARD), TextAgent(Model(fails_after=1))
    agent.act(game.observation(), game.mask())
    assert "replies='" in capsys.readouterr().err
    for call in (
        lambda: agent.act(game.observation(), game.mask()),
        lambda: golf_agents.benchmark(Breaks(TextAgent(Model())), **GAMES),
    ):
        with pytest.raises(
            ValueError, match=r"Error.*; to go on .* give TextAgent a name and replies='.*jsonl'$"
        ):
            call()
    with pytest.raises(ValueError, match=r"rate limit.*line \d+$"):
        golf_agents.benchmark(TextAgent(Model(fails_after=0)), **GAMES)


def test_a_model_from_a_factory_is_made_once_and_stays_in_one_process(golf, factory):
    Path("model.py").write_text(
        FACTORY + "def seeded(seed):\n print(os.getpid(), file=open('made', 'a'))\n return agent()"
    )
    (row,) = golf("benchmark model.py:seeded --size tiny --deals 1-101 --jobs 2 --json").rows
    assert (row["replies"], row["strokes_vs_baseline"]) == (Path("asked").stat().st_size, 0)
    assert len(Path("made").read_text().split()) == 1


def test_the_commands_say_when_a_model_forfeits(golf, factory, monkeypatch):
    monkeypatch.setitem(sys.modules, "__main__", SimpleNamespace(**runpy.run_path("model.py")))
    for line in (
        "watch --gif g.gif",
        "review --jobs 1",
        "review --deals 1-2 --jobs 1",
        "benchmark --deals 1-5",
    ):
        done = golf(f"{line} --size tiny --seed 0 __main__:mute")
        assert done.status == 0
        assert "0 illegal replies" in done.err
        assert "forfeited" in done.err
    assert "prompt version 4" in golf("positions __main__:agent --size tiny --first 9").out


def test_no_move_is_rewarded_below_the_worst_move_in_any_form_of_completion():
    values = [1.0, 0.75, None, None, None, None, float("nan"), 0.0]
    said = ["Answer: column 1", "Answer: column 2", "Answer: draw", "Answer: column 3", "Hm."]
    chats = [[{"role": "assistant", "content": text}] for text in said]
    parts = [[{"role": "assistant", "content": [{"type": "text", "text": text}]}] for text in said]
    for completions in (said, chats, parts):
        assert golf_agents.text_reward(None, completions, [values] * 5) == [
            0,
            -0.25,
            -1,
            -1.1,
            -1.1,
        ]
    two_parts = [{"type": "text", "text": text} for text in ("So I", "Answer: column 2", "Bye")]
    assert golf_agents.text_reward(None, [[{"content": two_parts}]], [values]) == [-0.25]
    (record,) = golf_agents.positions("tiny")[:1].to_records(chat=True)
    assert record["prompt"][0]["role"] == "user"


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        (None, "needs action_values"),
        ([], "1 completions"),
        ([[0.5] * 7], "8 win"),
        ([[3.0] * 8], "8 win"),
    ],
)
def test_bad_values_get_no_reward(values, cause):
    with pytest.raises(ValueError, match=cause):
        golf_agents.text_reward(completions=["draw"], action_values=values)
