"""The curve that `BenchmarkCallback` keeps for a Stable-Baselines3 model."""

import json
import os
from pathlib import Path

import pytest
import torch
from sb3_contrib import MaskablePPO

import golf_agents
from golf_agents import BenchmarkCallback, Curve

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FEW = {"size": "tiny", "deals": range(1, 21)}


def made(folder, *agents, **keywords):
    curve = Curve(folder, **FEW | keywords)
    for place, agent in enumerate(agents, 1):
        curve.add(100 * place, agent)
    return curve


def small_model(**keywords):
    envs = golf_agents.GolfVecEnv(4, size="tiny", **keywords)
    return MaskablePPO(
        "MultiInputPolicy", envs, n_steps=16, n_epochs=1, policy_kwargs={"net_arch": [4]}
    )


@pytest.fixture(autouse=True)
def quick_finish(monkeypatch):
    monkeypatch.setattr("golf_agents.evaluation.curves.curve.BENCHMARK_DEALS", range(1, 41))


def test_a_curve_and_a_callback_keep_their_folders_when_the_program_changes_its_own(tmp_path):
    curve, callback = made("a", "greedy"), BenchmarkCallback(deals=range(1, 21), out="b")
    read = Curve.read("a")
    os.chdir("a")
    read.add(200, "greedy"), small_model().learn(64, callback)
    assert [Curve.read(tmp_path / name).steps.tolist() for name in "ab"] == [[100, 200], [64]]
    assert curve.folder == tmp_path / "a"


@pytest.mark.parametrize("out", [None, "a"])
@pytest.mark.parametrize("resets", [(True, True, True), (True, False, False), (True, True, False)])
def test_rounds_of_learn_make_one_curve(out, resets):
    model, callback = small_model(), BenchmarkCallback(every=64, deals=range(1, 21), out=out)
    for reset in resets:
        model.learn(128, callback, reset_num_timesteps=reset)
    curve = Curve.read(out) if out else callback.curve
    assert curve.steps.tolist() == list(callback.results) == [64, 128, 192, 256, 320, 384]
    assert (curve.is_finished, curve.warnings, list(Path().glob("a/*earlier*"))) == (
        bool(out),
        (),
        [],
    )


def test_a_new_callback_goes_on_with_a_saved_models_curve():
    small_model().learn(128, BenchmarkCallback(deals=range(1, 21), out="a", track="env")).save(
        "model"
    )
    model = MaskablePPO.load("model", golf_agents.GolfVecEnv(4, size="tiny"))
    model.learn(64, BenchmarkCallback(deals=range(1, 21), out="a"))
    stored, live = golf_agents.benchmark(["a", model], size="tiny", deals=range(1, 41))
    assert (stored.outcomes.tolist(), stored.env_steps, stored.track) == (
        live.outcomes.tolist(),
        192,
        "env",
    )


def test_steps_that_a_callback_cannot_count_make_no_curve_and_another_model_begins_anew():
    callback, model = BenchmarkCallback(deals=range(1, 21)), small_model().learn(64)
    model.save("model")
    for each in (model, MaskablePPO.load("model", model.env)):
        with pytest.raises(ValueError, match=r"had trained before.*reset_num_timesteps=False"):
            each.learn(64, BenchmarkCallback(out="a"))
    each.learn(64, callback).learn(64, callback)
    assert list(callback.results) == [64, 128]
    with pytest.raises(ValueError, match="had trained before"):
        _ = callback.curve
    model.num_timesteps = 64
    model.learn(64, callback, reset_num_timesteps=False)
    assert callback.curve.steps.tolist() == [128]
    small_model().learn(64, callback)
    assert callback.curve.steps.tolist() == [64]


@pytest.mark.parametrize("count_cards", [False, True])
def test_the_callback_records_whether_the_model_counts_cards(count_cards):
    small_model(count_cards=count_cards).learn(64, BenchmarkCallback(deals=range(1, 21), out="a"))
    assert json.loads(Path("a/curve.json").read_text())["count_cards"] == count_cards


def test_judging_leaves_torchs_generator_and_a_frozen_part_alone():
    model = small_model()
    model.save("model")
    model.policy.train()
    model.policy.mlp_extractor.eval()
    state = torch.get_rng_state()
    golf_agents.benchmark(["model.zip", model], **FEW)
    assert torch.equal(state, torch.get_rng_state())
    assert (model.policy.action_net.training, model.policy.mlp_extractor.training) == (True, False)


@pytest.mark.parametrize("keywords", [{"deals": range(5)}, {"deals": ["no board"], "size": "tiny"}])
def test_a_callback_refuses_bad_deals_before_any_training(keywords):
    with pytest.raises(ValueError, match=r"deal|board"):
        BenchmarkCallback(**keywords)


def test_another_models_callback_keeps_a_copy_of_the_point_that_it_replaces():
    small_model().learn(64, BenchmarkCallback(deals=range(1, 21), out="a"))
    first = Curve.read("a").points
    other = small_model()
    other.policy.action_net.bias.data[7] = 9  # it always draws
    with pytest.warns(UserWarning, match="another model's"):
        other.learn(64, BenchmarkCallback(deals=range(1, 21), out="a"))
    assert [Curve.read(copy).points for copy in Path("a").glob("*earlier*")] == [first]
