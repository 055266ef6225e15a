import functools
import json
import os
import re
import runpy
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from plain_golf import DATA, reference
from sb3_contrib import MaskablePPO
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import golf_agents
from golf_agents.learning import loop
from golf_agents.learning.planning import plan_runs
from golf_agents.storage import files
from golf_agents.storage.run_folder import Run
from golf_agents.storage.tensor_files import read_tensors, write_tensors

TINY = {
    "ppo": "train ppo --n-envs 32 --batch-size 128 --width 8 --steps 2048 --eval-deals 20",
    "expert": (
        "train expert --games 16 --width 8 --memory 500 --batch-size 64 "
        "--steps 1000 --eval-deals 20"
    ),
}
each_learner = pytest.mark.parametrize("learner", TINY)


def weights(folder):
    return Path(folder, "weights.safetensors").read_bytes()


@pytest.mark.parametrize(
    ("learner", "steps", "budget"), [("ppo", 20_000, ""), ("expert", 20_000, "@0")]
)
def test_a_short_run_improves_on_its_start(golf, learner, steps, budget):
    golf(f"train {learner} --steps 1 --learning-rate 0 --size small --out start --eval-deals 0")
    golf(f"train {learner} --steps {steps} --size small --out end --eval-deals 0")
    start, end = golf_agents.benchmark([f"start{budget}", f"end{budget}"], deals=range(1, 601))
    assert end.mean_strokes_interval[1] < start.mean_strokes_interval[0]


@each_learner
@pytest.mark.parametrize("ending", ["Ctrl-C", "kill"])
def test_a_stopped_run_resumes_to_the_weights_of_an_unbroken_one(
    golf, monkeypatch, learner, ending
):
    golf(TINY[learner], "--out", "whole")
    save = Run.save

    def save_and_stop(*arguments):
        save(*arguments)
        if ending == "kill":
            raise SystemExit
        if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
            signal.raise_signal(signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr(Run, "save", save_and_stop)
        if ending == "kill":
            with pytest.raises(SystemExit):
                golf(TINY[learner], "--out", "broken")
        else:
            assert "--resume broken" in golf(TINY[learner], "--out", "broken").err
    assert weights("broken") != weights("whole")
    assert golf(f"train {learner} --resume broken").status == 0
    assert weights("broken") == weights("whole")


def test_a_run_saves_as_it_goes(golf, monkeypatch):
    saved = []
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(Run, "save", lambda *arguments: saved.append(arguments[-1].steps))
    golf(TINY["ppo"])
    assert saved == [512, 1024, 1536, 1536]


@each_learner
def test_a_runs_folder_tells_how_it_was_made_and_is_never_overwritten(golf, learner):
    golf(TINY[learner], "--out", "run", "--rules", "wrap", "--reward", "strokes")
    config, before = json.loads(Path("run/config.json").read_text()), weights("run")
    assert config["commands"] == [f"golf {TINY[learner]} --out run --rules wrap --reward strokes"]
    assert "torch" in config["versions"]
    tags = EventAccumulator("run/tensorboard").Reload().Tags()["scalars"]
    assert {"golf/win_rate", "golf/mean_strokes", "eval/win_rate"} <= set(tags)
    assert "already exists" in golf(TINY[learner], "--out", "run").complaint
    assert "cannot change" in golf(f"train {learner} --resume run --rules standard").complaint
    assert weights("run") == before
    assert "trained under wrap rules" in golf("benchmark run --rules standard --deals 1").err


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "--no-count-cards",
        "--policy columns",
        "--policy columns --no-count-cards",
        "--policy mlp",
        "--policy mlp --activation relu",
    ],
)
def test_a_runs_weights_play_as_its_sb3_model_does(golf, flags):
    golf(f"{TINY['ppo']} {flags} --out run")
    obs, info = gymnasium.make_vec("Golf-v0", 200, count_cards=True).reset(seed=0)
    in_numpy, in_torch = (
        golf_agents.load(path).act(obs, info["action_mask"]) for path in ("run", "run/model.zip")
    )
    assert in_numpy.tolist() == in_torch.tolist()


def test_a_run_that_is_stopped_early_says_so_and_its_curve_is_drawn(golf, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(loop, "_judge", lambda *_: signal.raise_signal(signal.SIGINT))
        golf(TINY["ppo"], "--out", "killed")
    golf(TINY["ppo"], "--seeds", "1-2", "--out", "a")
    outcome = golf("benchmark killed --group A a-1 a-2 --deals 1-50 --curves c.svg")
    assert ("killed has done only 3" in outcome.err, "A (2 seeds" in Path("c.svg").read_text()) == (
        True,
        True,
    )


def test_a_run_logs_the_figures_that_the_benchmark_gives_it():
    folder = golf_agents.train("ppo", steps=512, n_envs=32, width=8, eval_deals=1000, out="run")
    (point,) = json.loads((folder / "curve.json").read_text())["points"]
    (result,) = golf_agents.benchmark(folder, deals=range(1, 1001))
    for name in ("percent_of_optimal", "mean_strokes"):
        assert point[name] == pytest.approx(getattr(result, name), abs=1e-4)


def test_compiling_is_not_charged_to_the_minutes(golf, monkeypatch):
    """The first update is made to take an hour by the loop's clock."""
    delays, update, clock = [], MaskablePPO.train, time.perf_counter
    monkeypatch.setattr(MaskablePPO, "train", lambda model: delays.append(3600) or update(model))
    monkeypatch.setattr(loop.time, "perf_counter", lambda: clock() + sum(delays[:1]))
    golf("train ppo --n-envs 16 --width 8 --minutes 0.005 --eval-deals 0 --out run")
    assert (bool(delays), json.loads(Path("run/weights.json").read_text())["seconds"] < 1000) == (
        True,
        True,
    )


@pytest.mark.parametrize(
    "content",
    [
        b'n-envs = 32\nwidth = 4\nsteps = 512\nreward = "win"\neval_deals = 0',
        '{"n_envs": 32, "width": 4, "steps": 512, "reward": "win", "eval_deals": 0}'.encode(
            "utf-16"
        ),
    ],
)
def test_a_config_file_gives_the_run_that_its_flags_give(golf, content):
    Path("settings").write_bytes(content)
    golf("train ppo --config settings --width 8 --out file")
    golf("train ppo --n-envs 32 --width 8 --steps 512 --reward win --eval-deals 0 --out flags")
    golf("train ppo --config flags/config.json --out again")
    assert weights("file") == weights("flags") == weights("again")
    assert "for the learner 'ppo'" in golf("train expert --config flags/config.json").complaint


@pytest.mark.parametrize("line", [TINY["ppo"], TINY["ppo"] + " --policy mlp", TINY["expert"]])
def test_a_run_that_diverges_stops_and_keeps_its_last_good_checkpoint(golf, line):
    golf(line, "--out", "run")
    before, config = weights("run"), Path("run/config.json")
    config.write_text(
        re.sub(r'"learning_rate": [\d.]+', '"learning_rate": 1e30', config.read_text())
    )
    assert "diverged" in golf(f"train {line.split()[1]} --resume run --steps 9000").complaint
    assert weights("run") == before
    tensors, _ = read_tensors(Path("run/weights.safetensors"))
    write_tensors(
        Path("run/weights.safetensors"), {name: part * np.nan for name, part in tensors.items()}
    )
    assert "not finite" in golf("benchmark run").complaint


def test_a_run_trains_on_its_starts_and_is_not_judged_on_them_in_silence(golf):
    Path("seven.txt").write_text(reference("stock_known.jsonl")[6]["board"])
    assert (
        "run --deals 2000001-2000020"
        in golf(TINY["ppo"], "--starts", "3-4", "seven.txt", "--out", "run").out
    )
    Path("seven.txt").unlink()
    assert golf("train ppo --resume run --steps 3400").status == 0
    buried = {
        tuple(row[34:35])
        for row in read_tensors(Path("run/checkpoint.safetensors"))[0]["games"].tolist()
    }
    assert len(buried - {(0,)}) == 3  # the last column's last card
    for agent in ("run", "run/model.zip"):
        assert "trained on 3 of these 10 deals" in golf(f"benchmark {agent} --deals 1-10").err
    assert "trained on" not in golf("benchmark run --deals 8-10").err


@pytest.mark.filterwarnings("ignore:100 deals trained on")
def test_training_on_few_deals_overfits(monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["", "320000"])
    runpy.run_path(str(DATA.parents[1] / "docs/examples/overfitting.py"))
    printed = capsys.readouterr().out
    few_on_own, all_on_own, few_on_new, _ = map(float, re.findall(r": ([\d.]+) ", printed))
    assert few_on_own < min(all_on_own, few_on_new) - 0.5


@pytest.mark.parametrize("reward", ["win", "strokes"])
def test_the_default_policy_learns_from_the_other_rewards_too(reward):
    folder = golf_agents.train(
        "ppo", reward=reward, size="small", steps=30_000, n_envs=64, eval_deals=0
    )
    (result,) = golf_agents.benchmark(folder, baseline="chain", deals=range(1, 1001))
    assert result.strokes_vs_baseline_interval[1] < 0
    assert reward == "strokes" or result.win_rate_vs_baseline_interval[0] > 0


def test_a_config_can_hold_every_flag_and_lean_on_those_that_are_given(golf):
    Path("c.toml").write_text('reshuffle = true\nseeds = "1-2"\nout = "a"\njobs = 1')
    assert (
        golf(TINY["ppo"], "--config", "c.toml", "--steps", 512, "--starts", "101", "103-104").status
        == 0
    )
    configs = [json.loads(Path(f"a-{seed}/config.json").read_text())["config"] for seed in (1, 2)]
    assert [(each["seed"], each["reshuffle"], each["starts"]) for each in configs] == [
        (seed, True, ["101-101", "103-104"]) for seed in (1, 2)
    ]
    assert (
        golf(
            TINY["ppo"], "--config", "c.toml", "--steps", 512, "--no-reshuffle", "--seed", 7
        ).status
        == 0
    )
    assert json.loads(Path("a/config.json").read_text())["config"]["seed"] == 7


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no settings"),
        ("{}", "no settings"),
        ("minutes = true", "minutes must be"),
        ("seeds = 5", "seeds must be"),
    ],
)
def test_a_config_that_would_be_misread_is_refused(golf, content, cause):
    Path("c.toml").write_text(content)
    assert cause in golf("train ppo --config c.toml").complaint


@pytest.mark.parametrize("keywords", [{"starts": b"12"}, {"seeds": b"12"}])
def test_bytes_are_never_numbers(keywords):
    with pytest.raises(ValueError, match=r"bytes|seeds must be"):
        golf_agents.train("ppo", steps=1, **keywords)
    with pytest.raises(ValueError, match="bytes"):
        golf_agents.benchmark("greedy", deals=b"12")


@pytest.mark.parametrize("starts", [[], iter(()), range(0), np.arange(0), ""])
def test_no_starts_are_refused(starts):
    with pytest.raises(ValueError, match="starts holds no deals"):
        golf_agents.train("ppo", steps=1, starts=starts)


def test_a_generator_of_starts_is_read_whole():
    (run,), *_ = plan_runs("ppo", {"starts": iter([3, 4, 9])}, "")
    assert run.config.starts == ("3-4", "9-9")


def test_numpys_numbers_are_settings_too():
    given = {"count_cards": np.False_, "gamma": np.float32(0.5), "minutes": np.float32(2)}
    (run,), *_ = plan_runs("ppo", given, "")
    assert json.loads(json.dumps([run.config.count_cards, run.config.gamma])) == [False, 0.5]
    assert run.duration.share_used({"seconds": 30}) == 0.25


@pytest.mark.posix
def test_ctrl_c_saves_every_run_that_workers_are_training():
    line = f"-m golf_scripts {TINY['ppo']} --steps 99999999 --seeds 1-3 --jobs 2 --out a"
    hear_ctrl_c = functools.partial(
        signal.signal, signal.SIGINT, signal.SIG_DFL
    )  # a background job ignores it
    process = subprocess.Popen(
        [sys.executable, *line.split()], stderr=subprocess.PIPE, text=True, preexec_fn=hear_ctrl_c
    )
    while len(list(Path().glob("a-*/weights.json"))) < 2 and process.poll() is None:
        time.sleep(0.1)
    process.send_signal(signal.SIGINT)
    assert "--resume a --seeds 1-3" in process.communicate()[1]
    assert [Path(f"a-{seed}/model.zip").exists() for seed in (1, 2, 3)] == [True, True, False]
    assert weights("a-1") != weights("a-2")


def test_a_log_that_cannot_be_written_is_named(golf):
    golf(TINY["ppo"], "--out", "run")
    shutil.rmtree("run/tensorboard")
    Path("run/tensorboard").touch()
    assert (
        f"cannot write {Path('run/tensorboard')}"
        in golf("train ppo --resume run --steps 2560").complaint
    )


def test_a_save_that_is_refused_for_a_while_does_not_end_the_run(golf, monkeypatch):
    golf(TINY["ppo"], "--out", "whole")
    replace, refusals = os.replace, iter(range(len(files._WAITS) + 3))

    def held_open(scratch, target):
        if target.name == "weights.safetensors" and next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        return replace(scratch, target)

    monkeypatch.setattr(os, "replace", held_open)
    monkeypatch.setattr(files.time, "sleep", lambda seconds: None)
    done = golf(TINY["ppo"], "--out", "held")
    assert (done.status, "training goes on" in done.err) == (0, True)
    assert weights("held") == weights("whole")


def test_the_printed_command_suits_cmd(golf, monkeypatch):
    for module in ("cli", "train"):
        monkeypatch.setattr(f"golf_scripts.{module}.as_typed", subprocess.list2cmdline)
    assert 'greedy chain "my run"\n' in golf(TINY["ppo"], "--out", "my run").out
    assert json.loads(Path("my run/config.json").read_text())["commands"][0].endswith(
        '--out "my run"'
    )
