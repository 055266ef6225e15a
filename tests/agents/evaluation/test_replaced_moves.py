"""An agent that trained with `illegal="first"` is judged with it, and every table says so."""

import json
import warnings
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from plain_golf import PlainGolf

import golf_agents
import golf_env
from golf_agents import Curve, benchmark
from golf_agents.players.playing import play_board
from golf_env.boards.deals import numbered_deal
from golf_env.variant import Variant

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
HELP = 'had the help of illegal="first"'
FEW = range(1, 201)


class AlwaysWrong:
    """The tiny size has no seventh column."""

    def act(self, obs, mask):
        return np.full(len(mask), 6)


def helping():
    return gymnasium.make("GolfTiny-v0", illegal="first", count_cards=True)


def words(text):
    return " ".join(str(text).split())


@pytest.mark.parametrize(
    "game",
    [
        lambda: {"env": helping()},
        lambda: {"env": gymnasium.make_vec("GolfTiny-v0", 2, illegal="first")},
        lambda: {"env": golf_env.GolfFunctionalEnv(size="tiny", illegal="first")},
        lambda: {"size": "tiny", "illegal": "first"},
    ],
)
def test_an_agent_that_is_always_wrong_plays_as_greedy_and_its_moves_are_counted(game):
    results = benchmark({"Mine": AlwaysWrong(), "greedy": "greedy"}, deals=FEW, **game())
    mine, greedy = results
    assert mine.outcomes[["strokes", "draws"]].tolist() == (
        greedy.outcomes[["strokes", "draws"]].tolist()
    )
    moves = int((12 - greedy.outcomes["strokes"] + greedy.outcomes["draws"]).sum())
    assert (mine.illegal_moves, mine.replaced_moves, mine.warnings) == (moves, moves, ())
    assert greedy.replaced_moves == 0
    assert (f"Mine {HELP}" in words(results), f"greedy {HELP}" in words(results)) == (True, False)


def test_one_note_names_all_who_had_help():
    agents = {"A": AlwaysWrong(), "chain": "chain", "B": AlwaysWrong()}
    shown = words(benchmark(agents, env=helping(), deals=FEW))
    assert (shown.count(HELP), f"A and B {HELP}" in shown) == (1, True)


def test_a_baseline_with_no_row_is_said_to_have_had_help():
    results = benchmark("chain", baseline=AlwaysWrong(), env=helping(), deals=FEW)
    assert words(results).count(f"AlwaysWrong {HELP}") == 1


def test_an_agent_that_loses_to_illegal_moves_is_told_of_the_option():
    with pytest.warns(UserWarning, match='made 20,000 illegal moves; .* with illegal="first"'):
        (lost,) = benchmark(AlwaysWrong(), size="tiny", deals=FEW)
    assert (lost.win_rate, lost.replaced_moves) == (0, 0)


def test_an_env_that_raises_judges_as_one_that_penalizes():
    with pytest.warns(UserWarning, match="made 100 illegal moves"):
        benchmark(AlwaysWrong(), env=gymnasium.make("GolfTiny-v0", illegal="raise"), deals=[1])
    with pytest.raises(ValueError, match="choose from 'penalize', 'first'"):
        benchmark("greedy", illegal="raise")
    with pytest.raises(ValueError, match="env has illegal='first', and not 'penalize'"):
        benchmark("greedy", env=helping(), illegal="penalize")


def test_a_review_and_the_skills_value_the_moves_that_were_made():
    agents = {"Mine": AlwaysWrong(), "greedy": "greedy"}
    games = {"env": helping(), "deals": range(1, 31), "shuffles": 5}
    mine, greedy = reviews = golf_agents.review(agents, **games)
    assert mine.actions.tolist() == greedy.actions.tolist()
    assert mine.given_away_by_kind == greedy.given_away_by_kind
    assert (mine.replaced_moves, next(mine.mistakes()).kind) == (
        len(mine),
        next(greedy.mistakes()).kind,
    )
    assert "had the help of" in reviews._repr_html_()

    rows = golf_agents.skills(agents, **games)
    assert rows[0].metrics() == rows[1].metrics()
    assert (rows[0].replaced_moves, f"Mine {HELP}" in words(rows)) == (len(mine), True)


def test_the_luck_is_that_of_the_moves_that_were_made():
    mine, greedy = benchmark([AlwaysWrong(), "greedy"], env=helping(), deals=FEW, adjust_luck=True)
    assert mine.adjusted_win_rate == greedy.adjusted_win_rate


def test_a_test_set_scores_the_move_that_was_made():
    score = golf_agents.positions("tiny")[:200].score(AlwaysWrong(), illegal="first")
    assert score.accuracy == score.greedy_accuracy > 0
    assert (score.illegal, score.replaced_moves, score.warnings) == (1, 200, ())


def test_a_language_model_gets_no_such_help():
    model = golf_agents.TextAgent(lambda prompts: ["Answer: column 7"] * len(prompts))
    with pytest.warns(UserWarning, match="illegal replies"):
        score = golf_agents.positions("tiny")[:5].score(model, illegal="first")
    assert (score.accuracy, score.replaced_moves) == (0, 0)


def test_the_commands_take_the_option(golf):
    Path("wrong.py").write_text(
        "class Agent:\n    def act(self, obs, mask):\n        return 0 * mask[:, 0] + 6\n"
    )
    flags = "--size tiny --illegal first wrong.py:Agent greedy"
    for command, figure in [
        ("benchmark --deals 1-50", "mean_strokes"),
        ("review --deals 1-5 --shuffles 2", "mean_given_away"),
        ("skills --deals 1-5 --shuffles 2", "percent_of_optimal"),
        ("positions --first 50", "accuracy"),
    ]:
        mine, greedy = golf(f"{command} --json {flags}").rows
        assert (mine[figure], mine["replaced_moves"] > 0) == (greedy[figure], True)
    one_game = "review --size tiny --json --deal 2"
    assert (
        golf(f"{one_game} --illegal first wrong.py:Agent").rows == golf(f"{one_game} greedy").rows
    )


def test_a_curve_keeps_the_option_and_its_table_and_figure_say_so():
    Curve("mine", env=helping(), track="env").add(1_000_000, AlwaysWrong())
    Curve("mine").finish(AlwaysWrong(), skills=False)
    stored, greedy = benchmark(
        ["mine", "greedy"], env=gymnasium.make("GolfTiny-v0", count_cards=True)
    )
    assert (stored.win_rate, stored.warnings) == (greedy.win_rate, ())
    assert stored.replaced_moves == stored.illegal_moves > 0

    frame = golf_agents.table({"Mine": "mine"}, references="ppo-mlp")
    assert frame["illegal moves"].to_dict() == {"Mine": "replaced", "ppo-mlp": "none"}
    assert [note[:4] for note in frame.attrs["notes"] if HELP in note] == ["Mine"]
    assert "illegal moves" not in golf_agents.table("ppo-mlp")
    texts = golf_agents.plot_curves({"Mine": "mine"}).findobj(
        lambda part: hasattr(part, "get_text")
    )
    assert f"Mine {HELP}" in words(" ".join(text.get_text() for text in texts))


def test_a_learner_that_uses_the_mask_is_not_said_to_have_had_help():
    curve = Curve(env=helping(), track="env")
    curve.add(1, "greedy")
    curve.finish("greedy", skills=False)
    assert (curve.had_moves_replaced, HELP in words(benchmark(curve))) == (False, False)


@pytest.fixture(params=["PPO", "DQN"])
def model(request):
    sb3 = pytest.importorskip("stable_baselines3")
    envs = golf_agents.GolfVecEnv(32, size="tiny", illegal="first")
    few = {"n_steps": 64, "n_epochs": 1, "batch_size": 2048}
    settings = few if request.param == "PPO" else {"buffer_size": 2048, "train_freq": 16}
    made = getattr(sb3, request.param)("MultiInputPolicy", envs, seed=0, **settings).learn(2048)
    made.save("model.zip")
    return made


def strokes_in_plain_golf(model, deal):
    twin = PlainGolf(numbered_deal(deal, golf_env.SIZES["tiny"]).to_text(), illegal="first")
    while twin.legal():
        obs = {key: np.array(part) for key, part in twin.observation().items() if key != "unseen"}
        twin.step(int(model.predict(obs, deterministic=True)[0]))
    return twin.strokes()


def test_a_model_and_its_zip_are_judged_as_they_trained(model):
    deals = range(1, 21)
    expected = [strokes_in_plain_golf(model, deal) for deal in deals]
    elsewhere = type(model).load("model.zip", env=gymnasium.make("GolfTiny-v0"))
    for agent in (model, "model.zip", golf_agents.load("model.zip"), elsewhere):
        (result,) = benchmark(agent, deals=deals)
        assert result.outcomes["strokes"].tolist() == expected
        assert result.replaced_moves > 0

    board = numbered_deal(1, golf_env.SIZES["tiny"])
    in_the_window = play_board(golf_agents.load("model.zip"), "model", board, Variant(size="tiny"))
    assert sum(action != 7 for action in in_the_window) == 12 - expected[0]


def test_a_stated_rule_comes_before_the_models_own_even_with_stored_results(model):
    (helped,) = benchmark("model.zip", deals=FEW, results="results.jsonl")
    with pytest.warns(UserWarning, match='with illegal="first"'):
        (alone,) = benchmark("model.zip", deals=FEW, results="results.jsonl", illegal="penalize")
    assert (helped.win_rate > 0.1, alone.win_rate, alone.replaced_moves) == (True, 0, 0)


def test_the_callback_follows_each_models_env():
    sb3 = pytest.importorskip("stable_baselines3")
    for illegal in ("first", "penalize"):
        envs = golf_agents.GolfVecEnv(4, size="tiny", illegal=illegal)
        callback = golf_agents.BenchmarkCallback(deals=FEW, out="curve", skills=False)
        with warnings.catch_warnings():
            warnings.simplefilter("error" if illegal == "first" else "ignore", UserWarning)
            sb3.PPO("MultiInputPolicy", envs, n_steps=16, n_epochs=1, seed=0).learn(64, callback)
        stored = json.loads(Path("curve/curve.json").read_text())
        assert stored["illegal"] == stored["finished"]["illegal"] == illegal
