"""How each line of a figure of curves looks.

A reference's colour shows its network, and a line's dashes show its track.
"""

from collections.abc import Sequence
from typing import Any

from golf_agents.evaluation.reports.figure import ink
from golf_agents.storage.curve_file import CurveData

# These are safe for colour blindness, and show on white and on black. None is the text's colour.
_OWN_COLOURS = ("#d55e00", None, "#aa4499", "#997700", "#7766dd", "#44aa99")
_NETWORKS = {
    "mlp": ("MLP", "#0072b2"),
    "graph": ("graph network", "#009e73"),
    "ends": ("hand-made features", "#cc79a7"),
}
_LEARNERS = {"ppo": ("PPO", "o"), "dqn": ("DQN", "s"), "td": ("Afterstate TD", "^")}
_TRACK_DASHES = {None: "-", "env": "-", "rules": (0, (4, 1.5)), "key": (0, (6, 1.5, 1, 1.5))}
LEVEL_DASHES = (":", (0, (1, 3)), (0, (3, 3, 1, 3, 1, 3)), (0, (10, 4)), (0, (1, 1, 1, 4)))


def own_style(place: int, curves: Sequence[CurveData]) -> dict[str, Any]:
    colour = _OWN_COLOURS[place % len(_OWN_COLOURS)] or ink()
    return _line(curves) | {"color": colour, "linewidth": 2.4, "marker": "D", "zorder": 3}


def reference_style(name: str, curves: Sequence[CurveData]) -> tuple[str, dict[str, Any]]:
    """Return its name in words, and its style. A reference's name begins with LEARNER-NETWORK."""
    learner_key, network_key, *_ = name.split("-")
    learner, marker = _LEARNERS[learner_key]
    network, colour = _NETWORKS[network_key]
    words = f"{learner}, {network}"
    style = _line(curves) | {"color": colour, "linewidth": 1.4, "marker": marker}
    if learner_key == "dqn":
        # DQN's curve lies on PPO's, so it gets another colour, and its markers get other places.
        return words, style | {"color": "#6a3d9a", "markevery": slice(-3, None, -4)}
    if curves[0].settings.count_cards:
        return words, style
    if name.endswith("-gru"):
        return f"{words}, with a memory", style | {"color": "#882255", "marker": "P"}
    return f"{words}, no memory", style | {"markerfacecolor": "none", "alpha": 0.6}


def _line(curves: Sequence[CurveData]) -> dict[str, Any]:
    return {"linestyle": _TRACK_DASHES[curves[0].track], "markevery": slice(-1, None, -4)}
