import copy
import json
import subprocess
import sys
from itertools import pairwise
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from plain_golf import RULES, PlainGolf, board_text, boards, plain, reference

import golf_agents
from golf_agents.data import DATA
from golf_agents.players.playing import play_board
from golf_env import GolfEnv
from golf_env.boards.board_files import parse_board
from golf_env.cards import FULL
from golf_env.variant import Variant

FAST = ["random", "greedy", "chain", "ppo", "expert@5"]
# Win rates and strokes over 500,000 deals, from a separate program.
BASELINES = {
    "microsoft": [(0.0, 24.05), (0.0022, 11.63), (0.0076, 9.63)],
    "standard": [(0.0, 23.07), (0.0083, 9.40), (0.0229, 7.53)],
    "wrap": [(0.0, 21.26), (0.0649, 5.76), (0.1658, 3.65)],
}


def longest_chain(twin, action):
    twin = copy.deepcopy(twin)
    twin.step(action)
    return 1 + max((longest_chain(twin, then) for then in twin.legal() if then != 7), default=0)


@given(board=boards(tallest=2), rules=st.sampled_from(RULES))
def test_greedy_takes_the_leftmost_card_and_chain_the_longest_chain(board, rules):
    twin = PlainGolf(board, rules)
    if legal := twin.legal():
        longest = max(legal, key=lambda action: action != 7 and longest_chain(twin, action))
        for name, expected in (("greedy", legal[0]), ("chain", longest)):
            assert golf_agents.load(name, rules).act(twin.observation(), twin.mask()) == expected


@pytest.mark.parametrize("rules", RULES)
def test_the_baselines_score_as_a_separate_program_measured(rules):
    results = golf_agents.benchmark(
        ["random", "greedy", "chain"], rules=rules, deals=range(1, 4001)
    )
    for result, (win_rate, strokes) in zip(results, BASELINES[rules], strict=True):
        assert abs(result.win_rate - win_rate) <= 3 * np.sqrt(win_rate / 4000)
        assert abs(result.mean_strokes - strokes) < 0.25
        assert result.illegal_moves == 0


@pytest.mark.parametrize(
    ("agent", "rules", "deals", "win_rate", "strokes"),
    [  # a little short of what each scored when it was shipped
        ("ppo", "standard", 2000, 0.15, 4.8),
        ("ppo", "microsoft", 2000, 0.065, 6.7),
        ("ppo", "wrap", 2000, 0.53, 1.8),
        ("expert@0", "standard", 600, 0.145, 4.5),
        ("expert@0", "microsoft", 600, 0.07, 6.55),
        ("expert@0", "wrap", 600, 0.52, 1.65),
    ],
)
def test_the_shipped_weights_hold_their_strength(agent, rules, deals, win_rate, strokes):
    (result,) = golf_agents.benchmark(agent, rules=rules, deals=range(1, deals + 1))
    assert result.win_rate > win_rate
    assert result.mean_strokes < strokes


def test_a_budget_makes_the_expert_stronger():
    alone, thinking = golf_agents.benchmark(["expert@0", "expert"], deals=range(1, 101))
    assert thinking.mean_strokes < alone.mean_strokes - 0.2


def test_a_budget_changes_openings_that_are_too_big_to_solve():
    obs, info = gymnasium.make_vec("Golf-v0", 150, count_cards=True).reset(seed=list(range(150)))
    moves = [
        golf_agents.load(f"expert@{budget}").act(obs, info["action_mask"]) for budget in (0, 10, 25)
    ]
    assert all(0 < np.mean(less != more) < 0.2 for less, more in pairwise(moves))


@pytest.mark.parametrize("rules", RULES)
def test_the_expert_opens_far_better_than_its_network(rules):
    lines = (DATA / f"optimal-{rules}-win.jsonl").read_text().splitlines()[1:]
    solved = {row["key"]: row["result"] for row in map(json.loads, lines)}
    env, given_away = GolfEnv(rules=rules, count_cards=True), {}
    for name in ("expert@0", "expert"):
        agent, given_away[name] = golf_agents.load(name, rules), 0
        for deal in range(1, 151):
            obs, info = env.reset(options={"deal": deal})
            exact = solved[f"deal {deal}"]
            given_away[name] += (
                exact["value"] - exact["action_values"][agent.act(obs, info["action_mask"])]
            )
    assert given_away["expert"] < given_away["expert@0"] / 2


def test_the_shipped_weights_are_small_and_say_how_they_were_made():
    assert sum(path.stat().st_size for path in DATA.iterdir()) < 10**7
    for learner in ("ppo", "expert"):
        for rules in RULES:
            made = json.loads((DATA / f"{learner}-{rules}.json").read_text())
            assert made["commands"][0].startswith(f"golf train {learner}")
            assert (made["config"]["rules"], made["cpu_seconds"] > 0, "seed" in made["config"]) == (
                rules,
                True,
                True,
            )


@pytest.mark.parametrize("name", FAST)
def test_no_move_depends_on_the_order_of_cards_not_yet_drawn(name):
    """Two whole games, as the benchmark plays them, on stocks that share only their first cards."""
    for row, shared in zip(reference("stock_known.jsonl"), (0, 3, 6, 9, 12), strict=False):
        twin, games = PlainGolf(row["board"]), []
        for rest in (twin.stock[shared:], twin.stock[shared:][::-1]):
            board = parse_board(
                board_text(twin.stock[:shared] + rest, twin.waste, twin.columns), FULL
            )
            actions = play_board(golf_agents.load(name), name, board, Variant())
            games.append(actions[: np.flatnonzero(np.equal(actions, 7))[shared] + 1])
        assert games[0] == games[1]


def test_an_agent_is_given_the_same_input_whatever_the_stocks_order():
    class Spy(list):
        def act(self, obs, mask):
            self.append(plain([obs, mask]))
            return mask.argmax(axis=1)

    twin, spies = PlainGolf(reference("stock_known.jsonl")[1]["board"]), (Spy(), Spy())
    for spy, stock in zip(spies, (twin.stock, twin.stock[:8] + twin.stock[:7:-1]), strict=True):
        play_board(
            spy, "spy", parse_board(board_text(stock, twin.waste, twin.columns), FULL), Variant()
        )
    early = [[seen for seen in spy if seen[0]["stock"][0] >= 8] for spy in spies]
    assert (early[0] == early[1], spies[0] == spies[1]) == (True, False)


@pytest.mark.filterwarnings("ignore:.*trained under")
@pytest.mark.parametrize("forced_play", [False, True])
@pytest.mark.parametrize("name", FAST[1:])
def test_a_batch_gets_the_actions_that_each_game_would(name, forced_play):
    envs = gymnasium.make_vec(
        "Golf-v0", 4, count_cards=True, illegal="raise", forced_play=forced_play
    )
    batched, single = (golf_agents.load(name, forced_play=forced_play) for _ in range(2))
    obs, info = envs.reset(seed=0)
    for _ in range(55):
        actions = batched.act(obs, info["action_mask"])
        each = [
            single.act({key: obs[key][i] for key in obs}, info["action_mask"][i]) for i in range(4)
        ]
        assert actions.tolist() == each
        obs, _, _, _, info = envs.step(actions)


def test_the_expert_plays_endgames_exactly():
    """On positions where the network alone goes wrong."""
    env, network, expert, errors = (
        GolfEnv(count_cards=True),
        *map(golf_agents.load, ("expert@0", "expert")),
        0,
    )
    for deal in range(1, 161):
        obs, info = env.reset(options={"deal": deal})
        while "is_success" not in info:
            action = network.act(obs, info["action_mask"])
            if obs["stock"] <= 7 and info["strokes"] <= 15 and info["action_mask"].sum() > 1:
                solution = golf_agents.solve_hidden(env.board_text())
                if solution.action_values[action] < solution.value - 0.01:
                    errors += 1
                    chosen = expert.act(obs, info["action_mask"])
                    assert solution.action_values[chosen] == pytest.approx(solution.value, abs=1e-4)
            obs, _, _, _, info = env.step(action)
    assert errors >= 3


@pytest.mark.parametrize("name", ["ppo", "expert", "optimal"])
def test_an_agent_that_counts_cards_says_when_it_cannot(name):
    obs, info = GolfEnv().reset(seed=0)
    with pytest.raises(ValueError, match="count_cards=True"):
        golf_agents.load(name).act(obs, info["action_mask"])


@pytest.mark.parametrize(
    "change", [{"waste": 14}, {"tableau": np.full(35, 99)}, {"unseen": np.zeros(13)}, {"stock": []}]
)
def test_an_impossible_observation_never_reaches_compiled_code(change):
    obs, info = GolfEnv(count_cards=True).reset(seed=0)
    with pytest.raises(ValueError, match=next(iter(change))):
        golf_agents.load("expert").act(obs | change, info["action_mask"])


def test_a_factory_gets_the_keywords_that_it_takes():
    Path("mine.py").write_text(
        "class Mine:\n def __init__(self, rules): self.rules = rules\n def act(self): ..."
    )
    assert golf_agents.load("mine.py:Mine", rules="wrap").rules == "wrap"


def test_weights_under_other_rules_warn():
    with pytest.warns(UserWarning, match="trained under standard rules, and is playing under wrap"):
        golf_agents.load(DATA / "ppo-standard.safetensors", rules="wrap")


@pytest.mark.parametrize(
    "line", ["benchmark {} --deals 1-3", "review {} --board end.txt", "watch {} --gif g.gif"]
)
def test_a_file_is_executed_once_and_its_agent_needs_to_take_only_batches(golf, line):
    Path("end.txt").write_text(board_text(["9C"], "5H", [["6S"]]))
    Path("rows.py").write_text(
        "print(file=open('log', 'a'))\n"
        "class Agent:\n"
        " def act(self, obs, mask): return mask.argmax(axis=1)"
    )
    assert golf(line.format("rows.py:Agent")).status == 0
    assert Path("log").read_text() == "\n"


@pytest.mark.parametrize("name", ["ppo", "expert@100"])
def test_an_agent_compiles_nothing_after_its_first_move(name):
    program = f"""import golf_agents, golf_env
from numba.core.dispatcher import Dispatcher
env, agent = golf_env.GolfEnv(count_cards=True), golf_agents.load("{name}")
obs, info = env.reset(seed=0)
env.step(agent.act(obs, info["action_mask"]))
Dispatcher.compile = lambda self, signature: exit(f"{{self}} was compiled or loaded in mid-game")
for deal in (2, 3):
    obs, info = env.reset(seed=deal)
    while "is_success" not in info:
        obs, _, _, _, info = env.step(agent.act(obs, info["action_mask"]))"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")


def test_a_factory_is_told_of_forced_play():
    Path("mine.py").write_text(
        "class A:\n def __init__(self, **told): self.told = told\n def act(self): ..."
    )
    assert golf_agents.load("mine.py:A", forced_play=True).told["forced_play"] is True


def test_optimal_plays_for_strokes_once_it_cannot_win():
    twin = PlainGolf(board_text(["KD"], "7H", [["6S"], ["7S", "8S"], ["JC", "2D"]]))
    value, after = twin.solve("strokes", sees_stock=False)
    assert (twin.solve("win", False)[0], after[twin.legal()[0]] > value) == (0, True)
    assert after[golf_agents.load("optimal").act(twin.observation(), twin.mask())] == value
