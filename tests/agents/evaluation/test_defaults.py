"""A default gives the right figure, or a refusal that names the way out."""

import shutil
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from plain_golf import board_text
from stable_baselines3.common.vec_env import DummyVecEnv, VecMonitor

import golf_agents
import golf_env
from golf_agents import Curve, benchmark

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FEW = range(1, 11)
BRIEF = {"policy": "mlp", "steps": 64, "n_envs": 4, "batch_size": 64, "width": 4, "eval_deals": 0}
WRAPS = board_text(["9C"], "JH", [["AS", "KD", "QC"]])  # Only `wrap` lets the Ace follow the King.


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    games = {
        "small": {"size": "small", "forced_play": True, "count_cards": False},
        "tiny": {"size": "tiny", "starts": "3-5", "eval_deals": 7},
        "wrap": {"rules": "wrap"},
    }
    for name, game in games.items():
        golf_agents.train("ppo", out=folder / name, **BRIEF | game)
    return folder


@pytest.fixture
def runs(trained):
    shutil.copytree(trained, ".", dirs_exist_ok=True)


def game_of(judged):
    return judged.size, judged.rules, judged.forced_play


@pytest.mark.parametrize(
    "make",
    [
        lambda game: golf_env.MaskInObservation(gymnasium.make("GolfSmall-v0", **game)),
        lambda game: gymnasium.wrappers.vector.DictInfoToList(
            gymnasium.make_vec("GolfSmall-v0", 2, **game)
        ),
        lambda game: gymnasium.make_vec("GolfSmall-v0", 2, "sync", **game),
        lambda game: VecMonitor(golf_agents.GolfVecEnv(2, size="small", **game)),
        lambda game: DummyVecEnv([lambda: gymnasium.make("GolfSmall-v0", **game)]),
    ],
)
def test_any_env_states_the_game(make):
    env = make({"forced_play": True})
    curve = Curve(env=env, deals=FEW)
    judged = [*benchmark("chain", env=env, deals=FEW), curve.add(1, "chain")]
    judged.append(golf_agents.review("chain", [1], shuffles=1, env=env))
    assert {(*game_of(each), each.count_cards) for each in judged} == {
        ("small", "standard", True, False)
    }
    assert game_of(golf_agents.load("chain", env=env, size="small").variant) == game_of(judged[0])
    with pytest.raises(ValueError, match="env has count_cards=False, and not True"):
        benchmark("chain", env=env, count_cards=True)


def test_an_env_that_states_no_one_game_is_refused():
    mixed = DummyVecEnv(
        [lambda: gymnasium.make("GolfSmall-v0"), lambda: gymnasium.make("GolfTiny-v0")]
    )
    for env, cause in (
        (mixed, "differ in size"),
        (gymnasium.make("CartPole-v1"), "none of Golf's"),
        ("Golf-v0", "none of"),
    ):
        with pytest.raises(ValueError, match=cause):
            benchmark("chain", env=env)


def test_an_agent_brings_its_own_game_by_every_route(runs, golf):
    from sb3_contrib import MaskablePPO

    own, curve = ("small", "standard", True), Curve("curve", size="small", forced_play=True)
    expected = curve.finish("small", deals=FEW)
    routes = [
        "small",
        "small/model.zip",
        MaskablePPO.load("small/model.zip"),
        golf_agents.load("small"),
        "curve",
    ]
    for route in routes:
        chain, result = benchmark(["chain", route], deals=FEW)
        assert (game_of(chain), result.count_cards, chain.count_cards) == (own, False, True)
        assert result.outcomes.tolist() == expected.outcomes.tolist()
    assert game_of(benchmark("chain", baseline="wrap", deals=FEW)[0]) == ("full", "wrap", False)
    assert game_of(benchmark(golf_agents.load("ppo", size="tiny"), deals=FEW)[0])[0] == "tiny"
    assert game_of(golf_agents.review("small", [1], shuffles=1)) == own
    for line in ("watch small --gif g.gif", "review small --jobs 1"):
        assert "forced play on the small size" in golf(line).out
    assert golf("positions tiny greedy --first 5 --json").rows[1]["size"] == "tiny"


def test_a_factory_brings_the_game_of_the_run_that_it_loads(runs):
    Path("mine.py").write_text("import golf_agents\ndef make(): return golf_agents.load('wrap')")
    assert golf_agents.load("mine.py:make").variant.rules == "wrap"


def test_agents_that_disagree_are_refused_until_a_game_is_named(runs, golf):
    with pytest.raises(
        ValueError, match="for rules, wrap has 'wrap' and small has 'standard'; give env="
    ):
        benchmark(["wrap", "small"])
    with pytest.warns(UserWarning, match="was trained under"):
        assert game_of(benchmark("wrap", size="tiny", deals=FEW)[0]) == ("tiny", "standard", False)
    with pytest.warns(UserWarning, match="was trained under"):
        assert game_of(benchmark("small", rules="wrap", deals=FEW)[0]) == ("full", "wrap", True)
    assert "give --size full" in golf("positions wrap").complaint
    with pytest.raises(ValueError, match="name the size"):
        golf_agents.positions()[:5].score("tiny")


def test_a_new_curve_needs_its_game_and_an_old_one_knows_it(runs):
    with pytest.raises(ValueError, match="give it env=, or a size"):
        Curve("a", count_cards=False)
    with pytest.raises(
        ValueError, match="the agent trained under wrap rules; give the curve its env="
    ):
        Curve("a", size="full").add(1, "wrap")
    Curve("a", rules="wrap", count_cards=False, deals=FEW).add(1, "chain")
    result = Curve("a").add(2, "chain")
    assert (result.rules, result.count_cards, result.deals) == ("wrap", False, 10)


@pytest.mark.parametrize(
    "call",
    [
        lambda obs, mask, **game: golf_agents.action_values(obs, mask, **game)[0],
        lambda obs, mask, **game: golf_agents.solve_hidden(obs, **game).value,
        lambda obs, mask, **game: golf_env.afterstates(obs, **game).terminated.any(),
        lambda obs, mask, **game: golf_env.successors(obs, 0, **game).masks[0, 0],
        lambda obs, mask, **game: (
            "on a waste K you can play only a Q or an A" in golf_env.describe(obs, mask, **game)
        ),
        lambda obs, mask, **game: (
            golf_agents.TextAgent(lambda asked: ["draw"], **game).act(obs, mask) == 7
        ),
    ],
)
def test_an_observation_with_a_king_needs_its_rules(call):
    env = gymnasium.make("Golf-v0", rules="wrap", count_cards=True)
    obs, info = env.reset(options={"board": WRAPS})
    assert (
        call(obs, info["action_mask"], env=env) == call(obs, info["action_mask"], rules="wrap") == 1
    )
    for waste, stock, column in (
        ("JH", "9C", ["KD", "QC"]),
        ("KH", "9C", ["QC"]),
        ("JH", "KC", ["QC"]),
    ):
        obs, info = env.reset(options={"board": board_text([stock], waste, [column])})
        with pytest.raises(ValueError, match="give env=, or rules="):
            call(obs, info["action_mask"], size="full")
    obs, info = env.reset(options={"board": board_text(["9C"], "JH", [["QC"]])})
    call(obs, info["action_mask"])


@pytest.mark.parametrize("name", ["chain", "ppo", "wrap/model.zip"])
@pytest.mark.parametrize(
    ("own", "other"),
    [
        ({"rules": "standard"}, {"rules": "wrap"}),
        ({"rules": "wrap"}, {}),
        ({"rules": "wrap"}, {"rules": "wrap", "forced_play": True}),
    ],
)
def test_a_loaded_agent_refuses_a_mask_of_other_rules(runs, name, own, other, recwarn):
    envs = gymnasium.make_vec("Golf-v0", 50, count_cards=True, **other)
    obs, info = envs.reset(seed=0)
    golf_agents.load(name, env=envs).act(obs, info["action_mask"])
    with pytest.raises(ValueError, match=f"was loaded for {own['rules']} rules.*give env="):
        golf_agents.load(name, **own).act(obs, info["action_mask"])


def test_a_name_that_means_two_things_is_refused_and_each_has_a_name_of_its_own(runs):
    shutil.copy("wrap/model.zip", "ppo.zip"), shutil.copy("wrap/model.zip", "wrap.zip")
    shutil.copytree("wrap", "greedy"), Path("chain").mkdir(), Path("random").write_text("notes")
    Curve("ppo-mlp", size="tiny").finish("chain", deals=FEW)
    ways = {
        "ppo": "built-in:ppo or ppo.zip",
        "ppo-mlp": "built-in:ppo-mlp or ppo-mlp.$",
        "wrap": "wrap. or wrap.zip",
    }
    for name, way in ways.items():
        with pytest.raises(ValueError, match=f"{name} is ambiguous; write {way}"):
            benchmark("chain", baseline=name)
    own = [Path("ppo"), Path("greedy"), Path("wrap"), "./ppo", "wrap/"]
    *results, shipped, _, _ = benchmark([*own, "built-in:ppo", "chain", "random"], deals=FEW)
    assert len({result.mean_strokes for result in results}) == 1
    assert (shipped.agent, shipped.mean_strokes < 5, results[1].strokes_vs_baseline > 0) == (
        "ppo",
        True,
        True,
    )
    assert [
        len(benchmark(name, size="tiny", deals=FEW)[0].runs)
        for name in (Path("ppo-mlp"), "built-in:ppo-mlp")
    ] == [0, 5]
    with pytest.raises(ValueError, match="there is no agent, run or file 'optimal'"):
        benchmark(Path("optimal"))


def test_an_agent_that_is_called_greedy_is_not_the_default_baseline():
    assert (
        benchmark({"greedy": "chain"}, size="tiny", deals=range(1, 51))[0].strokes_vs_baseline < 0
    )


@pytest.mark.parametrize(
    ("line", "way_out"),
    [
        ("benchmark greedy --deals 1-2,500", "write 1-2500, or"),
        ("solve 100,200", '"100, 200", with the quotes'),
        ("benchmark greedy --deals 1000", "write 1-1000, or for one, 1000-1000"),
        ("review greedy --deals 20", "write 1-20"),
        ("optimum --deals 500", "write 1-500"),
        ("train ppo --starts 100", "write 1-100"),
        ("train ppo --seeds 5", "that many seeds write 1-5"),
        ("benchmark --group A chain", "the group A has one run"),
        ("benchmark chain --deals 1,3 --adjust-luck", "give consecutive deals, or --shuffles"),
    ],
)
def test_what_is_ambiguous_is_refused(golf, line, way_out):
    assert way_out in golf(line).complaint


def test_one_deal_has_a_plain_name(golf):
    rows = [
        golf(f"benchmark chain --size tiny --json {flag}").rows[0]
        for flag in ("--deal 7", "--deals 7-7")
    ]
    assert {(row["deals"], row["mean_draws"]) for row in rows} == {
        (1, benchmark("chain", size="tiny", deals=[7])[0].mean_draws)
    }


def test_a_critic_must_name_its_reward():
    suite = golf_agents.positions("tiny")[:20]
    with pytest.raises(TypeError, match="objective"):
        suite.score_values(suite.action_values)
    with pytest.raises(ValueError, match="choose from 'win'"):
        suite.score_values(suite.action_values, None)


def test_no_default_deal_is_one_that_the_agent_trained_on(runs):
    for judge, count in ((benchmark, 10_000), (golf_agents.review, 20)):
        with pytest.raises(
            ValueError,
            match=f"trained on 3 of the default deals.*--deals 2000001-{2_000_000 + count}",
        ):
            judge("tiny")
    with pytest.warns(UserWarning, match="trained on 3 of these 10 deals"):
        benchmark("tiny", deals=FEW)
    curve, begun = Curve(size="tiny"), Curve(size="tiny")
    curve.add(1, "tiny"), curve.finish("tiny"), begun.add(1, "greedy")
    assert (curve.deals, curve.finished["deals"]) == (("2000001-2002000",), ["2000001-2010000"])
    assert (Curve.read("tiny").deals, Curve.read("tiny").warnings) == (("2000001-2000007",), ())
    with pytest.raises(ValueError, match="trained on 3 of the default deals"):
        begun.add(2, "tiny")


def test_neighbouring_seeds_share_no_deal_and_the_first_game_is_the_single_envs():
    def of_sb3(seed):
        envs = golf_agents.GolfVecEnv(64, size="small")
        envs.seed(seed)
        return envs.reset()["tableau"]

    for deal in (
        lambda seed: gymnasium.make_vec("GolfSmall-v0", 64).reset(seed=seed)[0]["tableau"],
        of_sb3,
    ):
        assert len(np.unique(np.concatenate([deal(seed) for seed in range(3)]), axis=0)) == 3 * 64
        singles = [
            gymnasium.make("GolfSmall-v0").reset(seed=seed)[0]["tableau"].tolist()
            for seed in range(64)
        ]
        assert (deal(5)[0].tolist(), deal(list(range(64))).tolist()) == (singles[5], singles)


def test_every_observation_has_its_keys_in_the_order_of_the_space():
    seen = []

    class Notes:
        def act(self, obs, mask):
            seen.append(obs)
            return mask.argmax(axis=1)

    env, envs = (
        gymnasium.make("GolfTiny-v0", count_cards=True),
        golf_agents.GolfVecEnv(1, size="tiny", count_cards=True),
    )
    batch = gymnasium.make_vec("GolfTiny-v0", 1, count_cards=True, autoreset_mode="SameStep")
    obs, info = batch.reset(seed=0)
    seen += [
        obs,
        env.reset(seed=0)[0],
        env.step(7)[0],
        envs.reset(),
        golf_agents.positions("tiny").observations,
    ]
    seen += [golf_env.successors(obs, [7]).observations, golf_env.afterstates(obs).observations]
    while "final_obs" not in info:
        info = batch.step(info["action_mask"].argmax(axis=1))[4]
    seen += [
        info["final_obs"][0],
        golf_agents.review(Notes(), [1], shuffles=1, env=env).observations,
    ]
    assert {tuple(each) for each in seen} == {tuple(env.observation_space)}
    wrapped = golf_env.MaskInObservation(env)
    assert list(wrapped.reset(seed=0)[0]) == list(wrapped.observation_space)
