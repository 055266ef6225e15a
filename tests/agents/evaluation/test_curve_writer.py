"""A curve holds one run, and says so whenever it may not."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch
from plain_golf import DATA

import golf_agents
import golf_env
from golf_agents import Curve

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
FEW = {"size": "tiny", "deals": range(1, 21)}


def made(folder, *agents, **keywords):
    curve = Curve(folder, **FEW | keywords)
    for place, agent in enumerate(agents, 1):
        curve.add(100 * place, agent)
    return curve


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


def test_an_assigned_about_is_stored_with_the_next_point():
    curve = made("a")
    curve.about = {"note": "later"}
    curve.add(100, "greedy")
    assert Curve.read("a").about == {"note": "later"}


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
