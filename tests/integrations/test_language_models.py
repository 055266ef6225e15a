"""Inspect and TRL, with Inspect's mock model and a small real one, which `make` has downloaded."""

import json
import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from inspect_ai import eval as evaluate
from inspect_ai.log import read_eval_log
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from plain_reader import as_greedy, from_the_key

import golf_agents

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
EXAMPLE = Path(__file__).parents[2] / "docs/examples/grpo.py"


def evaluated(reply, stop_reason="stop", positions=120, **limits):
    def answer(messages, *_):
        output = ModelOutput.from_content("mockllm", reply(messages[-1].text), stop_reason)
        output.usage = ModelUsage(total_tokens=50)  # or the mock would download a tokenizer
        return output

    model, asked = (
        get_model("mockllm/model", custom_outputs=answer),
        {"size": "tiny", "positions": positions},
    )
    (log,) = evaluate("golf_agents/golf", model, task_args=asked, display="none", **limits)
    assert (log.status, log.eval.metadata["prompt_version"]) == ("success", 4)
    return log


def inspected(*arguments, **keywords):
    log = evaluated(*arguments, **keywords)
    return {
        (score.name, name): each.value
        for score in log.results.scores
        for name, each in score.metrics.items()
    }


def test_the_package_is_installed_as_its_users_install_it():
    assert Path(golf_agents.__file__).parents[1].name == "site-packages"


def test_scripted_models_get_their_exact_figures_with_errors_by_layout():
    suite = golf_agents.positions("tiny")[:120]
    perfect, figures, greedy = inspected(from_the_key), inspected(as_greedy), suite.score("greedy")
    assert (perfect["accuracy", "mean"], perfect["given_away", "mean"]) == (1, 0)
    assert figures["accuracy", "mean"] == perfect["greedy_accuracy", "mean"] == greedy.accuracy
    assert figures["given_away", "mean"] == pytest.approx(greedy.given_away, abs=1e-12)
    is_best = suite.action_values[range(120), greedy.actions] == np.nanmax(suite.action_values, 1)
    sums = [
        np.sum(is_best[suite.layouts == layout] - is_best.mean()) for layout in set(suite.layouts)
    ]
    assert figures["accuracy", "stderr"] == pytest.approx(
        np.std(sums, ddof=1) * len(sums) ** 0.5 / 120
    )


def test_illegal_and_cut_off_replies_are_counted_apart():
    illegal = inspected(lambda prompt: "Answer: column 7", positions=5)
    cut_off = inspected(as_greedy, "max_tokens", positions=5)
    shares = [
        [each[name, "mean"] for name in ("illegal", "unreadable")] for each in (illegal, cut_off)
    ]
    assert shares == [[1, 0], [0, 1]]


@pytest.mark.parametrize(
    ("reply", "stop_reason", "reason"),
    [
        (" ", "stop", "no_response"),
        ("Answer: draw", "max_tokens", "cut_off"),
        ("Hm.", "stop", "invalid_response_format"),
        ("Answer: draw", "stop", None),
    ],
)
def test_an_unreadable_reply_has_its_reason(reply, stop_reason, reason):
    (sample,) = evaluated(lambda prompt: reply, stop_reason, positions=1).samples
    assert [score.reason for score in sample.scores.values()] == [reason]


def scored_again(log, *more):
    line = ["score", log.location, "--action=overwrite", "--overwrite", "--display=none", *more]
    subprocess.run([Path(sys.executable).with_name("inspect"), *line], check=True)
    return read_eval_log(log.location)


def test_a_reply_that_passes_the_samples_token_limit_is_cut_off_also_when_scored_again():
    log = evaluated(as_greedy, positions=1, token_limit=10)
    for each in (log, scored_again(log)):
        assert each.samples[0].scores["answer_key"].reason == "cut_off"


def test_inspects_command_scores_a_log_again_and_again():
    log = evaluated(lambda prompt: from_the_key(prompt) + " (I think)", positions=5)
    for more in (["--scorer=golf_agents/answer_key"], []):
        means = {
            score.name: score.metrics["mean"].value
            for score in scored_again(log, *more).results.scores
        }
        assert (means["accuracy"], means["lenient_accuracy"]) == (0, 1)


def test_inspects_command_finds_the_task_and_runs_a_real_model():
    line = f"eval golf_agents/golf -T size=tiny -T positions=2 --model hf/{MODEL} --max-tokens 4"
    command = [
        Path(sys.executable).with_name("inspect"),
        *line.split(),
        "--log-format=json",
        "--display=none",
    ]
    subprocess.run(command, check=True)
    log = json.loads(next(Path("logs").glob("*_golf_*.json")).read_text())
    assert (log["status"], log["results"]["completed_samples"]) == ("success", 2)


def test_a_real_model_is_scored_and_takes_a_grpo_step():
    line = f"{MODEL} --size tiny --steps 1 --generations 2 --tokens 6 --positions 2"
    done = subprocess.run([sys.executable, EXAMPLE, *line.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-4000:]
    assert (
        -1.1001 <= float(re.search(r"'rewards/text_reward/mean': '?([-\d.]+)", done.stdout)[1]) <= 0
    )
    assert re.search(r"after: <Score .* of 2 positions", done.stdout)


def test_grpo_keeps_the_size_of_a_mistake_and_uses_no_emulated_bfloat16(monkeypatch):
    def stop(out, **settings):
        raise SystemExit(settings)

    monkeypatch.setattr("trl.GRPOConfig", stop)
    monkeypatch.setattr("transformers.AutoTokenizer.from_pretrained", lambda *_, **__: None)
    monkeypatch.setattr("transformers.AutoModelForCausalLM.from_pretrained", lambda *_, **__: None)
    monkeypatch.setattr("torch.cuda.is_available", lambda: True)
    monkeypatch.setattr(
        "torch.cuda.is_bf16_supported", lambda including_emulation=True: including_emulation
    )
    monkeypatch.setattr(sys, "argv", ["grpo.py", MODEL, "--size", "tiny", "--steps", "1"])
    with pytest.raises(SystemExit) as stopped:
        runpy.run_path(str(EXAMPLE), run_name="__main__")
    assert (stopped.value.code["bf16"], stopped.value.code.get("scale_rewards")) == (False, "none")
