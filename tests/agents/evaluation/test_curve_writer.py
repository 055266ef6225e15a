"""A curve holds one run, and says so whenever it may not."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from plain_golf import DATA
from sb3_contrib import MaskablePPO

import golf_agents
import golf_env
from golf_agents import BenchmarkCallback, Curve
from golf_agents.learning import loop
from golf_agents.storage.run_folder import Run

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FEW = {"size": "tiny", "deals": range(1, 21)}
RUN = {"size": "tiny", "n_envs": 16, "width": 8, "eval_deals": 5}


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


def test_a_frame_has_each_points_figures_and_extras():
    curve = made("a", "greedy", track="env")
    result = curve.add(
        200, "chain", extra={"loss": torch.tensor(0.5), "nodes": np.int64(2**60 + 1)}
    )
    curve.add(300, "chain", extra={"loss": float("nan")})
    curve.add(400, "chain")
    frame = Curve.read("a").to_frame()
    assert (frame["steps"].tolist(), set(frame["track"])) == ([100, 200, 300, 400], {"env"})
    assert frame["loss"].fillna(-1).tolist() == [-1, 0.5, -1, -1]
    assert curve.points[1]["extra"]["nodes"] == 2**60 + 1
    for name in ("win_rate", "mean_strokes"):
        assert (frame[f"{name}_low"][1], frame[f"{name}_high"][1]) == getattr(
            result, f"{name}_interval"
        )


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        ({"a": "1"}, "one number"),
        ({"a": np.ones(2)}, "one number"),
        ({"win_rate": 1}, "its own"),
        ({1: 1}, "names"),
    ],
)
def test_a_wrong_extra_is_refused(extra, cause):
    with pytest.raises(ValueError, match=cause):
        made(None).add(1, "greedy", extra=extra)


def test_a_track_is_stated_once():
    assert [made("a", "greedy", track=track).track for track in (None, "env", None)] == [
        None,
        "env",
        "env",
    ]
    made("a", track="env").add(200, "greedy")
    for track, cause in (("rules", "has track env, not rules"), ("model", "choose from")):
        with pytest.raises(ValueError, match=cause):
            made("a", track=track)


def test_opening_a_curve_writes_nothing():
    made("new/a", about={"note": 1})
    live = made("a", "greedy")
    before = os.stat("a/curve.json")
    made("a", about={"note": 1}, track="env"), Curve.read("a")
    assert (os.stat("a/curve.json").st_ino, os.listdir()) == (before.st_ino, ["a"])
    live.add(200, "greedy")


def test_two_live_curves_on_one_folder_do_not_merge():
    one, two = made("a"), made("a")
    one.add(100, "greedy")
    with pytest.raises(ValueError, match="another curve has written to a"):
        two.add(200, "chain")
    with pytest.raises(ValueError, match="another curve has written to a"):
        two.finish("chain", deals=range(1, 9))
    one.add(300, "greedy")
    assert Curve.read("a").steps.tolist() == [100, 300]


def test_a_curve_and_a_callback_keep_their_folders_when_the_program_changes_its_own(tmp_path):
    curve, callback = made("a", "greedy"), BenchmarkCallback(deals=range(1, 21), out="b")
    read = Curve.read("a")
    os.chdir("a")
    read.add(200, "greedy"), small_model().learn(64, callback)
    assert [Curve.read(tmp_path / name).steps.tolist() for name in "ab"] == [[100, 200], [64]]
    assert curve.folder == tmp_path / "a"


def test_finished_games_stay_in_a_copy_when_the_curve_goes_on():
    first = made("a", "chain").finish("chain", deals=range(1, 21))
    made("a").add(200, "greedy")
    (kept,) = golf_agents.benchmark(*Path("a").glob("curve-finished-*"), **FEW)
    assert (kept.outcomes.tolist(), Curve.read("a").is_finished) == (first.outcomes.tolist(), False)


def test_a_point_is_never_overwritten_without_a_copy():
    first = made("a", "greedy")
    made("a", "greedy")
    with pytest.warns(UserWarning, match="goes back to 100; it is kept as it was in"):
        second = made("a", "random")
    (earlier,) = Path("a").glob("curve-earlier-*")
    assert Curve.read(earlier).mean_strokes == first.mean_strokes != second.mean_strokes


def test_about_may_gain_keys_but_a_changed_value_is_refused():
    made("a", "greedy", about={"config": {"rate": 1, "limit": float("nan")}})
    curve = made("a", about={"config": {"width": 2, "limit": float("nan")}, "host": "b"})
    curve.add(200, "greedy")
    before = Path("a/curve.json").read_bytes()
    assert (list(Curve.read("a").about["config"]), Curve.read("a").about["host"]) == (
        ["rate", "limit", "width"],
        "b",
    )
    with pytest.raises(
        ValueError, match=r"about\['config'\]\['rate'\] = 1, not 3; .*another folder"
    ):
        made("a", about={"config": {"rate": 3}})
    curve.about["host"] = "c"
    with pytest.raises(ValueError, match="'b', not 'c'"):
        curve.add(300, "greedy")
    assert Path("a/curve.json").read_bytes() == before


def test_a_curve_whose_about_changed_under_0_5_keeps_its_warning():
    shutil.copytree(DATA / "curve-2", "a")
    stored = json.loads(Path("a/curve.json").read_text())
    stored["points"][0]["about"] = {"lr": 0.2}
    Path("a/curve.json").write_text(json.dumps(stored))
    with pytest.warns(UserWarning, match="another value"):
        (result,) = golf_agents.benchmark("a", **FEW)
    assert (
        Curve.read("a").warnings == result.warnings == ("had another value of lr up to 100 steps",)
    )


def test_a_curve_from_0_4_goes_on_and_finishes():
    shutil.copytree(DATA / "curve-1", "a")
    before, curve = json.loads(Path("a/curve.json").read_text()), Curve.read("a")
    curve.about["note"] = "later"
    curve.add(300, "chain")
    curve.finish("chain")
    after = json.loads(Path("a/curve.json").read_text())
    assert (after["points"][:2], after["about"]) == (before["points"], {"lr": 0.1, "note": "later"})


@pytest.mark.parametrize(
    ("second", "label", "reason"),
    [
        (None, "2 curves) *", "copies of each other"),
        ({"seed": 1, "rate": 2}, "2 curves) *", "2 runs with the seed 1|differ in rate"),
        ({"seed": 2, "rate": 2}, "2 curves) *", "differ in rate"),
    ],
)
def test_a_figure_calls_only_seeds_seeds(second, label, reason):
    made("a", "greedy", about={"seed": 1, "rate": 1})
    made("b", "chain", about=second) if second else shutil.copytree("a", "b")
    made("c", "random", about={"seed": 2, "rate": 1, "out": "c"})
    with pytest.warns(UserWarning, match=reason):
        drawn = golf_agents.plot_curves({"A": ["a", "b"], "B": ["a", "c"]}).to_bytes().decode()
    assert (label in drawn, "B (2 seeds)" in drawn, "* A has" in drawn) == (True, True, True)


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


def test_a_runs_curve_avoids_the_deals_that_it_trained_on():
    golf_agents.train("ppo", out="run", steps=256, starts="3-9", count_cards=False, **RUN)
    curve = Curve.read("run")
    assert (curve.warnings, curve.deals) == ((), ("2000001-2000005",))
    assert not curve.settings.count_cards


def test_a_run_from_0_4_opens_with_its_warning_and_goes_on():
    shutil.copytree(DATA / "run-0.4.0", "run")
    old = json.loads(Path("run/weights.json").read_text())["held_out"]
    assert Curve.read("run").warnings == ("trained on 3 of these 5 deals, which flatters it",)
    with pytest.warns(UserWarning, match="among its starts|trained on 3"):
        golf_agents.train("ppo", resume="run", steps=768)
    frame = Curve.read("run").to_frame()
    assert frame["decisions"].tolist() == [256, 512, 768]
    assert frame[["steps", "mean_strokes"]][:2].values.tolist() == [
        [p["env_steps"], p["mean_strokes"]] for p in old
    ]


def test_a_killed_run_resumes_to_the_curve_of_an_unbroken_one(monkeypatch):
    golf_agents.train("ppo", out="whole", steps=1024, **RUN)
    save = Run.save
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(
            Run, "save", lambda *given: save(*given) if given[-1].steps == 256 else exit()
        )
        golf_agents.train("ppo", out="killed", steps=1024, **RUN)
    golf_agents.train("ppo", resume="killed")
    assert Curve.read("killed").points == Curve.read("whole").points
    assert len(Curve.read("whole").steps) == 3


def test_resuming_drops_the_points_that_came_after_the_checkpoint(monkeypatch):
    golf_agents.train("ppo", out="run", steps=256, **RUN)
    stored = json.loads(Path("run/curve.json").read_text())
    later = stored["points"][-1] | {"steps": 9000, "extra": {"decisions": 8000}}
    Path("run/curve.json").write_text(json.dumps(stored | {"points": [*stored["points"], later]}))
    monkeypatch.setattr(loop, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(loop, "_judge", lambda *given: exit())
    with pytest.raises(SystemExit):
        golf_agents.train("ppo", resume="run", steps=25_600)
    assert Curve.read("run").to_frame()["decisions"].tolist() == [256]


def test_judging_leaves_torchs_generator_and_a_frozen_part_alone():
    model = small_model()
    model.save("model")
    model.policy.train()
    model.policy.mlp_extractor.eval()
    state = torch.get_rng_state()
    golf_agents.benchmark(["model.zip", model], **FEW)
    assert torch.equal(state, torch.get_rng_state())
    assert (model.policy.action_net.training, model.policy.mlp_extractor.training) == (True, False)


@pytest.mark.parametrize(
    ("inputs", "hint"), [(521, "count_cards=True: .*unseen"), (586, "count_cards=False")]
)
def test_a_network_for_the_other_observation_gets_a_hint(inputs, hint):
    class Agent(torch.nn.Linear):
        def act(self, obs, mask):
            self(torch.as_tensor(golf_env.flatten(obs)))
            return mask.argmax(axis=1)

    made(None, Agent(inputs, 8), count_cards=inputs == 586)
    with pytest.raises(ValueError, match=hint):
        made(None, Agent(inputs, 8), count_cards=inputs == 521)


def test_a_point_keeps_its_warnings():
    class Stubborn:
        def act(self, obs, mask):
            return np.full(len(mask), 6)

    with pytest.warns(UserWarning, match="illegal moves"):
        made("a", Stubborn())
    assert Curve.read("a").warnings == (
        'made 2,000 illegal moves; if it has no mask, train and judge it with illegal="first"',
    )


def test_a_folder_is_made_with_its_parents_and_a_runs_folder_is_refused():
    made("deep/er/a", "greedy")
    assert Curve.read("deep/er/a").steps.tolist() == [100]
    shutil.copytree(DATA / "run-0.4.0", "run")
    with pytest.raises(ValueError, match="is a run of golf train"):
        made("run")


def test_an_assigned_about_is_stored_with_the_next_point():
    curve = made("a")
    curve.about = {"note": "later"}
    curve.add(100, "greedy")
    assert Curve.read("a").about == {"note": "later"}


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


def test_a_point_that_cannot_be_written_goes_with_the_next_but_a_finish_that_cannot_raises(
    monkeypatch,
):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    curve = made("a", "greedy")
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        with pytest.warns(UserWarning, match="the next point or finish"):
            curve.add(200, "greedy")
        for call in (lambda: curve.finish("greedy", deals=[1]), lambda: made("new", "greedy")):
            with pytest.raises(OSError, match=r"curve\.json: No space"):
                call()
    assert not curve.is_finished
    curve.finish("greedy", deals=[1])
    assert (Curve.read("a").steps.tolist(), Curve.read("a").is_finished) == ([100, 200], True)
