import re
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("bench", "invalid choice"),
        ("benchmark nobody", "no agent, run or file 'nobody'"),
        ("benchmark greedy --deals 9-1", "run backwards"),
        ("benchmark greedy --deals 1-5,3", "listed twice"),
        ("benchmark greedy --rules french", "microsoft"),
        ("benchmark greedy@5", "only an expert"),
        ("benchmark greedy --report nowhere/report.html", "no folder"),
        ("benchmark greedy --jobs 0", "jobs"),
        ("benchmark no_such_module:make", "cannot load"),
        ("benchmark greedy --deals 1-100000000,100000001-200000000", "more than 100,000,000"),
        ("benchmark greedy --deals 1-40000000,50000000-90000000", "at most 2,000,000"),
        ("benchmark chain --deals 1-100000000", "the most is 100,000,000"),
        ("benchmark greedy --jobs 99999999999", "from 1 to 4096"),
        ("benchmark --group A", "group A is empty"),
        ("benchmark --group A chain chain", "holds chain twice"),
        ("benchmark chain --baseline B", "none of chain"),
        ("benchmark \x1b[2J", r"\x1b[2J"),
        ("solve 1-90000000 1-90000000", "the most is"),
        ("solve 1 --jobs 99999999999", "from 1 to 4096"),
        ("train ppo --n-envs 1000000000", "n_envs"),
        ("train ppo --n-envs 1000000 --n-steps 1000000", "at most"),
        ("train ppo --n-envs 1000000 --width 8192", "GB of memory"),
        ("train ppo --threads 1000000000", "threads"),
        ("train ppo --device meta", "'meta' cannot be used"),
        ("train ppo --seeds 1-9999999999", "1,000 seeds"),
        ("train ppo --starts 1-2000000", "more than 1,000,000"),
        ("train expert --memory 1000000000000", "memory"),
        ("train ppo --starts 1-1,024", "ambiguous"),
        ("benchmark greedy --deals 1-10,000", "ambiguous"),
        ("solve 0", "from 1"),
        ("solve missing.txt", "cannot read missing.txt"),
        ("train ppo --minutes -1", "above 0"),
        ("train ppo --gamma 2", "gamma"),
        ("train expert --resume .", "not a run's folder"),
        ("review greedy --deal 1 --board x", "not allowed with"),
        ("watch greedy --pace 0", "--pace"),
        ("play --against nobody", "no agent"),
        ("speed --seconds nan", "--seconds"),
    ],
)
def test_a_mistake_is_one_line_and_status_2(golf, line, cause):
    assert cause in golf(line).complaint


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
@pytest.mark.parametrize("line", ["play", "watch greedy"])
def test_no_display_is_one_line(golf, monkeypatch, line):
    for name in ("SDL_VIDEODRIVER", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in golf(line).complaint


@pytest.mark.parametrize(
    ("line", "module", "extra"), [("train ppo", "torch", "train"), ("play", "pygame", "play")]
)
def test_a_missing_extra_gets_its_install_command(golf, monkeypatch, line, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in golf(line).complaint


def test_a_script_does_what_its_subcommand_does(golf):
    printed = subprocess.check_output(
        [sys.executable, ROOT / "scripts/solve.py", "2", "--json"], text=True
    )
    assert printed == golf("solve 2 --json").out


def test_watch_writes_a_gif_of_every_move(golf):
    moves = int(re.search(r"in (\d+) moves", golf("watch random --deal 1 --gif game.gif").out)[1])
    with Image.open("game.gif") as gif:
        assert gif.n_frames == 4 * moves + 1


def test_speed_reports_the_envs_and_the_solver(golf):
    rows = golf("speed --seconds 0.01 --num-envs 8 --known-deals 3 --hidden-deals 0 --json").rows
    assert [(row["env"], row["num_envs"]) for row in rows[:2]] == [("Golf-v0", 1), ("Golf-v0", 8)]
    assert ("Taxi" in rows[2]["env"], rows[2]["times_taxi"], rows[-1]["solver"]) == (
        True,
        1,
        "stock known",
    )
    assert [row["model"] for row in rows if "model" in row] == [
        "reset and step",
        "successors",
        "afterstates",
    ]
    assert (
        rows[-2]["times_reset_and_step"]
        == rows[-2]["rows_per_second"] / rows[-4]["rows_per_second"]
    )
    paths = ["same-step", "MaskInObservation", "GolfVecEnv"]
    assert [path in row["env"] for path, row in zip(paths, rows[3:], strict=False)] == [True] * 3


@pytest.mark.parametrize(
    "page", ["README.md", *sorted(f"docs/{p.name}" for p in ROOT.glob("docs/*.md"))]
)
def test_the_docs_python_runs_as_pasted_and_their_links_lead_somewhere(page):
    text = (ROOT / page).read_text()
    for block in re.findall(r"```python\n(.*?)```", text, re.DOTALL):
        exec(block, {})
    for link, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = (ROOT / page).parent / (link or Path(page).name)
        assert target.exists(), link
        assert not anchor or anchor in anchors_in(target), f"{link}#{anchor}"


def anchors_in(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text(encoding="utf-8"))
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]
