import csv
import hashlib
import html
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from plain_golf import PlainGolf, board_text, reference
from pysol_cards.cards import ms_rearrange
from pysol_cards.random import LCRandom31, MTRandom
from scipy import stats

import golf_agents
import golf_env
from golf_agents.data import DATA
from golf_env.cards import DECK


class Stubborn:
    def act(self, obs, mask):
        return np.zeros(len(mask), int)


def test_the_figures_are_those_of_the_games_played_by_hand(golf):
    strokes, draws, points = [], [], []
    for row in reference("stock_known.jsonl"):
        twin, paid = PlainGolf(row["board"], "wrap", reward="activity"), 0
        while twin.legal():
            paid += twin.step(twin.legal()[0])
        strokes.append(twin.strokes()), draws.append(16 - len(twin.stock)), points.append(paid)
    greedy, chain = golf(
        "benchmark greedy chain --rules wrap --deals 1-500 --json --csv games.csv"
    ).rows
    figures = [
        greedy[name]
        for name in ("games", "win_rate", "mean_strokes", "mean_draws", "mean_activity")
    ]
    assert figures == pytest.approx(
        [500, strokes.count(0) / 500, *np.mean([strokes, draws, points], axis=1)]
    )
    with open("games.csv") as file:
        written = [int(row["strokes"]) for row in csv.DictReader(file)]
    assert written[:500] == strokes
    paired = stats.ttest_rel(written[500:], strokes).confidence_interval()
    assert chain["strokes_vs_baseline_interval"] == pytest.approx(paired, abs=1e-4)


def test_an_agent_that_only_moves_illegally_is_counted_and_cannot_hang():
    with pytest.warns(UserWarning, match="Stubborn made 1,000 illegal moves"):
        (result,) = golf_agents.benchmark(Stubborn(), deals=range(1, 11))
    assert result.warnings == (
        'made 1,000 illegal moves; if it has no mask, train and judge it with illegal="first"',
    )
    assert (result.illegal_moves, result.win_rate, result.mean_draws) == (1000, 0, 0)


def test_vs_optimal_judges_all_agents_on_the_same_shuffles(golf):
    first, second = golf(
        "benchmark chain chain --vs-optimal --deals 1-4 --shuffles 100 --json"
    ).rows
    exact = reference("stock_hidden.jsonl")[:4]
    win, strokes = (
        np.mean([row[objective]["standard"] for row in exact]) for objective in ("win", "strokes")
    )
    assert (first["games"], first["mean_strokes"]) == (400, second["mean_strokes"])
    assert first["percent_of_optimal"] == pytest.approx(100 * first["win_rate"] / win, rel=1e-3)
    assert first["strokes_above_optimal"] == pytest.approx(
        first["mean_strokes"] - strokes, abs=1e-3
    )
    assert 0 < first["percent_of_optimal"] < 50


def test_vs_optimal_solves_what_it_lacks_once_and_says_so(golf):
    line = "benchmark greedy --vs-optimal --deals 1 --rules microsoft --json"
    first, again = golf(line), golf(line)
    assert "Solving 1 exact value first: about" in first.err
    assert "Solving" not in again.err
    expected = reference("stock_hidden.jsonl")[0]["strokes"]["microsoft"]
    assert again.rows[0]["optimal_strokes"] == pytest.approx(expected, abs=1e-4)


def test_names_stay_text_in_the_report_and_the_csv(golf):
    names = ("<b>x</b>", "=$1+$2", "\x1b[2J\udcff")
    line = [word for name in names for word in ("--group", name, "greedy", "chain")]
    printed = golf(
        "benchmark --deals 1-20 --report report.html --csv games.csv --ladder l.svg", *line
    ).out
    assert ("\x1b" in printed, r"\x1b[2J\udcff" in printed) == (False, True)
    assert r"\x1b[2J\udcff" in "".join(ElementTree.parse("l.svg").getroot().itertext())
    page = Path("report.html").read_text()
    assert ("<b>" in page, "\x1b" in page, "src=" in page, page.count("<svg")) == (
        False,
        False,
        False,
        2,
    )
    assert html.unescape(page).count("<b>x</b>") >= 5
    with open("games.csv") as file:
        assert {row["group"] for row in csv.DictReader(file)} == {
            "<b>x</b>",
            "'=$1+$2",
            r"\x1b[2J\udcff",
        }


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("return 1 / 0", "ZeroDivisionError"),
        ("return [9] * len(mask)", "answered 9"),
        ("return 7", "shape"),
        ("raise SystemExit", "raised SystemExit()"),
    ],
)
def test_a_broken_agent_gets_one_line(golf, body, message):
    Path("broken.py").write_text(f"class Agent:\n def act(self, obs, mask): {body}")
    if "Zero" in message:
        assert message in golf("benchmark broken.py:Agent --deals 1-3").complaint
    with pytest.raises(ValueError, match=re.escape(message)):
        golf_agents.benchmark(golf_agents.load("broken.py:Agent"), deals=range(1, 4))


def test_a_thousand_consecutive_deals_give_the_percent_of_optimal_with_no_solving(golf):
    (row,) = (outcome := golf("benchmark chain --deals 1-600 --deals 601-1000 --json")).rows
    assert outcome.err == ""
    assert row["percent_of_optimal"] == pytest.approx(
        100 * row["win_rate"] / row["optimal_win_rate"]
    )
    low, high = row["percent_of_optimal_interval"]
    own = 100 * np.array(row["win_rate_interval"]) / row["optimal_win_rate"]
    assert low < own[0] < own[1] < high  # the optimum's error counts too
    for flags in ("--deals 1-999", "--deals 1-500,502-1001", "--deals 1-1000 --forced-play"):
        assert golf(f"benchmark chain --json {flags}").rows[0]["percent_of_optimal"] is None


def test_vs_optimal_needs_no_solving_for_the_win_chance_of_a_thousand_deals(golf):
    outcome = golf("benchmark chain --vs-optimal --deals 1-1000 --shuffles 2 --json")
    assert ("Solving" in outcome.err, "--solve-strokes" in outcome.err) == (False, True)
    assert (
        outcome.rows[0]["strokes_above_optimal"],
        5 < outcome.rows[0]["percent_of_optimal"] < 15,
    ) == (
        None,
        True,
    )


def test_boards_are_played_and_paid_from_where_they_stand(golf):
    texts = [
        board_text(["9C", "7D", "KD"], "5H", [["6S"], ["5C", "4D"], ["8S"]]),
        board_text(["2C"], "5H", [["6S"]]),
    ]
    Path("one.txt").write_text(texts[0])
    twins, paid = [PlainGolf(text, reward="activity") for text in texts], 0
    for twin in twins:
        while twin.legal():
            paid += twin.step(twin.legal()[0])
    (result,) = golf_agents.benchmark("greedy", deals=[Path("one.txt"), texts[1]])
    assert (result.outcomes["strokes"].tolist(), result.mean_activity) == (
        [t.strokes() for t in twins],
        paid / 2,
    )
    (row,) = golf("benchmark optimal --deals one.txt --vs-optimal --shuffles 400 --json").rows
    value = PlainGolf(texts[0]).solve("win", sees_stock=False)[0]
    assert (row["optimal_win_rate"], row["win_rate"]) == (
        pytest.approx(value),
        pytest.approx(value, abs=0.07),
    )


def test_results_name_the_version_and_the_weights_that_played(golf):
    (row,) = golf("benchmark ppo --deals 1 --json").rows
    assert (
        row["checksum"]
        == hashlib.sha256((DATA / "ppo-standard.safetensors").read_bytes()).hexdigest()
    )
    assert (
        f"version: {row['version']}\n" in (DATA.resolve().parents[1] / "CITATION.cff").read_text()
    )
    printed = subprocess.check_output(
        [sys.executable, "-m", "golf_scripts", "--version"], text=True
    )
    assert row["version"] == golf_env.__version__ == printed.split()[1]


def test_a_groups_figures_are_its_members_and_any_entry_can_be_the_baseline(golf):
    line = (
        "benchmark greedy --group A chain ppo --group B random greedy "
        "--baseline B --deals 1-300 --json"
    )
    _, a, b = golf(line).rows
    strokes = {run["agent"]: run["mean_strokes"] for run in (*a["runs"], *b["runs"])}
    assert (list(strokes), a["games"], a["baseline"]) == (
        ["chain", "ppo", "random", "greedy"],
        600,
        "B",
    )
    lead = (strokes["chain"] + strokes["ppo"] - strokes["random"] - strokes["greedy"]) / 2
    assert a["strokes_vs_baseline"] == pytest.approx(lead)
    assert a["strokes_vs_baseline_interval"][1] > 0  # two runs that differ so much prove nothing
    (chain,) = golf_agents.benchmark("chain", baseline="ppo", deals=range(1, 301))
    assert chain.strokes_vs_baseline == pytest.approx(strokes["chain"] - strokes["ppo"])


@pytest.mark.filterwarnings("ignore")
def test_every_interval_is_possible_and_has_width():
    for more in (
        {"deals": [1]},
        {"deals": range(1, 4)},
        {"deals": range(1, 4), "vs_optimal": True},
    ):
        for result in golf_agents.benchmark(
            {"a": "random", "b": ["greedy", Stubborn()], "c": "greedy"}, **more
        ):
            for name, ends in vars(result).items():
                if name.endswith("_interval") and ends:
                    most = 100 if "percent" in name else 35 if "strokes" in name else 1
                    assert (-most if "_vs_" in name else 0) <= ends[0] < ends[1] <= most, name


def test_shuffles_of_one_deal_are_not_counted_as_independent():
    (result,) = golf_agents.benchmark("random", deals=range(1, 21), vs_optimal=True)
    assert result.win_rate_interval == pytest.approx(
        stats.binomtest(0, 20).proportion_ci(method="wilson")
    )


def test_exact_values_of_free_draws_are_not_used_for_forced_play(golf):
    text = board_text(["5D"], "7H", [["6S"], ["5C", "5S", "4S"]])
    found = [
        golf_agents.benchmark("greedy", deals=[text], vs_optimal=True, forced_play=forced)[
            0
        ].optimal_strokes
        for forced in (False, True)
    ]
    assert found == [
        PlainGolf(text, forced_play=forced).solve("strokes", False)[0] for forced in (False, True)
    ]
    assert found[0] != found[1]


def test_every_other_deal_is_no_fair_sample():
    assert golf_agents.benchmark("greedy", deals=range(1, 2002, 2))[0].percent_of_optimal is None


def test_a_board_that_is_also_listed_by_its_number_is_refused():
    with pytest.raises(ValueError, match="listed twice"):
        golf_agents.benchmark("greedy", deals=[1, 5, reference("stock_known.jsonl")[4]["board"]])


def test_a_draw_that_is_refused_is_not_counted_as_one():
    class Drawer:
        def act(self, obs, mask):
            return np.full(len(mask), 7)

    with pytest.warns(UserWarning, match="100 illegal moves"):
        (result,) = golf_agents.benchmark(
            Drawer(), deals=[board_text(["KD", "5C"], "5H", [["6S"]])]
        )
    assert result.mean_draws == 2


def test_the_table_the_csv_and_the_report_show_the_games_that_were_played(golf):
    line = "benchmark chain greedy --rules wrap --deals 1,3,5,7,9 --shuffles 20"
    printed = golf(f"{line} --csv games.csv --report report.html").out
    with open("games.csv") as file:
        rows = list(csv.DictReader(file))
    assert [int(row["shuffle"]) for row in rows[:21]] == [*range(1, 21), 1]
    chain, greedy = np.array([int(row["strokes"]) for row in rows]).reshape(2, -1)
    assert re.search(rf"chain +{100 * np.mean(chain == 0):.2f} \(", printed) and (chain == 0).any()
    page = Path("report.html").read_text()
    duel = f"{100 * np.mean(chain < greedy):.1f} : {100 * np.mean(chain > greedy):.1f}"
    assert re.search(r"\d+\.\d : \d+\.\d", page)[0] == duel
    assert "perfect play" not in page  # which is known only for a fair sample, or with --vs-optimal


def test_shuffles_need_no_optimum_and_are_those_of_vs_optimal():
    alone, against = (
        golf_agents.benchmark("chain", deals=range(1, 4), shuffles=5, vs_optimal=flag)[0]
        for flag in (False, True)
    )
    assert (alone.games, alone.optimal_win_rate, alone.outcomes.tolist()) == (
        15,
        None,
        against.outcomes.tolist(),
    )


class Cheat:
    """Replays the lines of the solver that sees the stock."""

    def __init__(self, deals):
        self.moves = {}
        for row in deals:
            twin = PlainGolf(row["board"])
            for action in golf_agents.solve(row["deal"]).actions:
                seen = twin.observation()
                self.moves[(*seen["tableau"], seen["waste"], seen["stock"])] = action
                twin.step(action)

    def act(self, obs, mask):
        keys = np.column_stack([obs["tableau"], obs["waste"], obs["stock"]]).tolist()
        return [
            self.moves.get(tuple(key), int(legal.argmax()))
            for key, legal in zip(keys, mask, strict=True)
        ]


def test_an_agent_that_has_seen_the_stocks_gets_a_true_interval_and_a_warning(monkeypatch):
    monkeypatch.setattr("golf_agents.evaluation.benchmark.scoring.MIN_FAIR_DEALS", 200)
    with pytest.warns(
        UserWarning, match="beats perfect play, so it has probably seen these stocks"
    ):
        (result,) = golf_agents.benchmark(
            Cheat(reference("stock_known.jsonl")[:200]), deals=range(1, 201)
        )
    own = 100 * np.array(result.win_rate_interval) / result.optimal_win_rate
    assert result.percent_of_optimal_interval == pytest.approx(own, abs=1)


def test_a_baseline_that_has_no_row_warns_in_every_row():
    with pytest.warns(UserWarning, match="chain is compared with Stubborn, which made"):
        golf_agents.benchmark("chain", baseline=Stubborn(), deals=[1])


def test_progress_counts_the_games_of_every_agent(golf, monkeypatch):
    monkeypatch.setattr("golf_agents.jobs.progress._LOG_SECONDS", -1)
    logged = golf("benchmark random chain greedy --size tiny --deals 1-10").err
    assert re.findall(r"(\d+)% (\w+)", logged) == [
        ("33", "random"),
        ("67", "chain"),
        ("100", "greedy"),
    ]


@pytest.mark.parametrize("first", [31_998, 10**20 - 4])
def test_a_range_of_deals_has_the_boards_that_pysol_cards_shuffles(first):
    shown = []

    class Looks:
        def act(self, obs, mask):
            shown.append(obs["tableau"].tolist())
            return np.full(len(mask), -1)

    with pytest.warns(UserWarning, match="forfeited"):
        golf_agents.benchmark(Looks(), deals=range(first, first + 4))
    for number, tableau in enumerate(shown[0], first):
        rng, deck = (
            (LCRandom31(number), ms_rearrange(DECK))
            if number < 32_000
            else (MTRandom(number), DECK)
        )
        cards = rng.shuffle(list(deck))[::-1]
        assert tableau == [card & 15 for column in range(7) for card in cards[column:35:7][::-1]]
