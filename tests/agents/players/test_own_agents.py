"""People's agents are ordinary code.

They may have memory, have modules beside them, and be defined anywhere.
"""

import json
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest
from plain_golf import DATA, board_text

import golf_agents

COUNTER = f"{DATA.parents[1]}/docs/examples/card_counter.py:CardCounter"


@pytest.mark.parametrize(
    "more", [{"deals": range(1, 521), "jobs": 2}, {"deals": range(1, 4), "vs_optimal": True}]
)
def test_a_card_counter_that_is_denied_unseen_plays_ppos_games(more):
    (counter,) = golf_agents.benchmark(COUNTER, count_cards=False, **more)
    (ppo,) = golf_agents.benchmark("ppo", **more | {"jobs": 1})
    assert counter.outcomes.tolist() == ppo.outcomes.tolist()


def test_an_id_lasts_one_game_is_never_given_again_and_tells_nothing_of_the_deal():
    calls = []

    class Noting:
        def act(self, obs, mask, games):
            calls.append((games, obs))
            return mask.argmax(axis=1)

    results = golf_agents.benchmark([Noting()] * 2, deals=range(1, 31), count_cards=False)
    assert (calls[0][0].dtype, "unseen" in calls[0][1]) == (np.int64, False)
    moves = {}
    for turn, (games, _) in enumerate(calls):
        for game in games.tolist():
            moves.setdefault(game, []).append(turn)
    assert all(turns == list(range(turns[0], turns[-1] + 1)) for turns in moves.values())
    assert [len(turns) for turns in moves.values()] == [
        35 - s + d for r in results for s, d, _ in r.outcomes.tolist()
    ]
    assert list(moves)[:30] != sorted(list(moves)[:30])


@pytest.mark.parametrize("line", ["review {} --board end.txt", "watch {} --gif g.gif"])
def test_ids_are_passed_wherever_an_agent_plays(golf, line):
    Path("end.txt").write_text(board_text(["9C"], "5H", [["6S"]]))
    Path("ids.py").write_text(
        "class A:\n def act(self, obs, mask, games): return mask.argmax(1) + 0 * games"
    )
    assert golf(line.format("ids.py:A")).status == 0


def test_an_agent_that_needs_unseen_is_refused_without_it(golf):
    assert "ppo needs 'unseen'" in golf("benchmark ppo --no-count-cards").complaint


def test_a_class_typed_at_the_prompt_plays_on_two_jobs_as_on_one():
    program = (
        "import golf_agents\n"
        "class Rightmost:\n"
        "    def act(self, obs, mask): return 6 - mask[:, 6::-1].argmax(1) + ~mask[:, :7].any(1)\n"
        "results = [golf_agents.benchmark(Rightmost(), deals=range(1, 2201), jobs=jobs)[0] "
        "for jobs in (1, 2)]\n"
        "print(len({result.mean_strokes for result in results}))"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1\n"


def test_an_agent_that_cannot_travel_is_told_so():
    class Locked:
        lock = threading.Lock()

        def act(self, obs, mask):
            return mask.argmax(axis=1)

    with pytest.raises(ValueError, match=r"cannot be sent to other processes.*lock"):
        golf_agents.benchmark(Locked(), deals=[1], jobs=2)
    with pytest.raises(ValueError, match="the class Locked, where an agent made from it"):
        golf_agents.benchmark(Locked, deals=[1])


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_nothing_that_an_agent_prints_reaches_the_json(jobs):
    Path("loud.py").write_text(
        "import os\nprint('loaded')\nclass A:\n def act(self, obs, mask):\n"
        "  print('hm'), os.write(1, b'raw')\n  return mask.argmax(1)"
    )
    line = f"-m golf_scripts benchmark loud.py:A --deals 1-3 --json --jobs {jobs}"
    done = subprocess.run(
        [sys.executable, *line.split()], capture_output=True, text=True, check=True
    )
    assert (json.loads(done.stdout)["games"], "raw" in done.stderr) == (3, True)


@pytest.mark.parametrize("code", ["exit()", "def A(): exit(0)"])
def test_an_agent_that_exits_as_it_loads_gets_one_line(golf, code):
    Path("quits.py").write_text(f"from sys import exit\n{code}")
    assert "SystemExit" in golf("benchmark quits.py:A").complaint


def test_an_agent_with_a_fixed_batch_sees_every_game_in_its_own_row_to_the_end():
    calls = []

    class Compiled:
        fixed_batch = True

        def act(self, obs, mask, games):
            calls.append((obs["tableau"], games))
            return np.where(mask.all(axis=1), 99, mask.argmax(axis=1))

    (result,) = golf_agents.benchmark(Compiled(), size="tiny", deals=range(1, 41))
    assert (result.strokes_vs_baseline, {tableau.shape for tableau, _ in calls}) == (0, {(40, 35)})
    assert all((games == calls[0][1]).all() for _, games in calls)
    left, is_short = (
        np.count_nonzero(calls[-1][0], axis=1),
        12 - result.outcomes["strokes"] + result.outcomes["draws"] < len(calls),
    )
    assert (left[is_short].tolist(), is_short.any()) == (
        result.outcomes["strokes"][is_short].tolist(),
        True,
    )
