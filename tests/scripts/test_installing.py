import importlib.metadata
import platform
import runpy
import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT = Path(__file__).parents[2]
INTEL_MAC = {"sys_platform": "darwin", "platform_machine": "x86_64"}


def allowed(lines, name, version, **machine):
    wanted = [each for each in map(Requirement, lines) if each.name == name]
    return all(
        version in each.specifier
        for each in wanted
        if not each.marker or each.marker.evaluate(machine)
    )


@pytest.mark.parametrize(
    ("name", "version", "machine"),
    [
        ("numba", "0.63", INTEL_MAC),
        ("loky", "3.6", {}),
        ("threadpoolctl", "3.4", {}),
        ("torch", "2.9.1", {"extra": "train"}),
        ("gymnax", "1.0.0", {"extra": "gymnax"}),
    ],
)
def test_releases_that_cannot_work_are_ruled_out(name, version, machine):
    assert not allowed(importlib.metadata.requires("golf-solitaire-env"), name, version, **machine)


@pytest.mark.parametrize(("version", "has_ray"), [("3.14", True), ("3.15", False)])
def test_all_the_extras_leave_out_ray_where_it_has_no_wheel(version, has_ray):
    needs = map(Requirement, importlib.metadata.requires("golf-solitaire-env"))
    machine = {"extra": "all", "python_version": version}
    extras = [need.extras for need in needs if need.marker and need.marker.evaluate(machine)]
    assert [extra in set().union(*extras) for extra in ("train", "ray")] == [True, has_ray]


@pytest.mark.parametrize(("version", "has_rejax"), [("3.14", True), ("3.15", False)])
def test_the_gymnax_extra_has_rejax_where_it_can_be_installed(version, has_rejax):
    needs = map(Requirement, importlib.metadata.requires("golf-solitaire-env"))
    machine = {"extra": "gymnax", "python_version": version}
    names = [need.name for need in needs if need.marker and need.marker.evaluate(machine)]
    assert [name in names for name in ("gymnax", "rejax")] == [True, has_rejax]


def test_no_pin_holds_where_it_has_no_wheel():
    pins = (ROOT / "requirements/dev.txt").read_text().splitlines()[1:]
    for name in ("contourpy", "numpy", "pillow", "scipy", "torch"):
        assert allowed(pins, name, "99", python_version="3.15")
    assert allowed(pins, "torch", "2.11", sys_platform="darwin")
    assert allowed(pins, "moviepy", "99", python_version="3.15")  # it holds pillow to 11
    assert "==" not in "".join(
        line for line in (ROOT / "README.md").open(encoding="utf-8") if "pip " in line
    )


@pytest.mark.parametrize(
    ("version", "system", "cause"),
    [
        ((3, 10), "linux", "3.11 to 3.15"),
        ((3, 16), "linux", "3.11 to 3.15"),
        ((3, 12), "darwin", "Intel Mac"),
    ],
)
def test_make_says_at_once_what_it_needs(monkeypatch, version, system, cause):
    with monkeypatch.context() as patch, pytest.raises(SystemExit, match=cause):
        patch.setattr(sys, "version_info", version)
        patch.setattr(sys, "platform", system)
        patch.setattr(platform, "machine", lambda: "x86_64")
        runpy.run_path(str(ROOT / "requirements/check_python.py"))
