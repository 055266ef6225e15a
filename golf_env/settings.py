"""The keywords that the single and the batched env share: their checks, spaces and refusals."""

import os
import uuid
from dataclasses import dataclass, fields, replace
from enum import Enum
from typing import Any

import numpy as np
from gymnasium import spaces
from gymnasium.error import ResetNeeded

from golf_env import kernel
from golf_env.cards import (
    ACTIONS,
    COLUMNS,
    DEPTH,
    DRAW,
    RANKS,
    STOCK_CARDS,
    SUITS,
    TABLEAU_CARDS,
    card_name,
)
from golf_env.errors import IllegalMoveError, InputError, check_choice, check_flag
from golf_env.rules import ENV_REWARDS, ILLEGAL_RULES
from golf_env.variant import Variant

RENDER_MODES = ("ansi", "rgb_array", "human")
RENDER_FPS = 2
LABEL_VERSION = 2  # A label with no version is from before 0.7.0.


@dataclass(frozen=True)
class Settings:
    variant: Variant
    reward: str = "strokes"
    count_cards: bool = False
    illegal: str = "penalize"
    render_mode: str | None = None

    def __post_init__(self) -> None:
        check_choice("reward", self.reward, ENV_REWARDS)
        object.__setattr__(self, "count_cards", check_flag("count_cards", self.count_cards))
        check_choice("illegal", self.illegal, (*ILLEGAL_RULES, "raise"))
        check_choice("render_mode", self.render_mode, (None, *RENDER_MODES))

    @classmethod
    def from_keywords(cls, **keywords: Any) -> "Settings":
        all_fields = (*fields(Variant), *fields(cls))
        known = [field.name for field in all_fields if field.name != "variant"]
        unknown = [keyword for keyword in keywords if keyword not in known]
        if unknown:
            # These are Python's own words. When TorchRL sees them, it tries again without its
            # `frameskip`.
            raise TypeError(
                f"Golf-v0 got an unexpected keyword argument {unknown[0]!r}; "
                f"choose from {', '.join(known)}, starts, reshuffle"
            )
        of_variant = {
            field.name: keywords.pop(field.name, field.default) for field in fields(Variant)
        }
        return cls(Variant(**of_variant), **keywords)

    def as_stated(self) -> dict[str, Any]:
        """The keywords that an env with these settings stands for, when it is given as `env=`."""
        return self.variant.as_keywords() | {
            "count_cards": self.count_cards,
            "reward": self.reward,
            # An illegal move must not stop the judging of an agent.
            "illegal": "penalize" if self.illegal == "raise" else self.illegal,
        }


def stated(env: Any, **keywords: Any) -> dict[str, Any]:
    """Return the keywords that the caller has stated.

    A caller states a keyword by giving it a value other than None, or by giving `env`.
    """
    given = {name: value for name, value in keywords.items() if value is not None}
    if "illegal" in given:
        check_choice("illegal", given["illegal"], ILLEGAL_RULES)
    if env is None:
        return given

    games = [each.as_stated() for each in _of_each_env(env, "settings")]
    for name in keywords:
        if len({game[name] for game in games}) > 1:
            raise InputError(
                f"the envs differ in {name}; state the game by its keywords, in place of env"
            )
        of_env = games[0][name]
        given.setdefault(name, of_env)
        if given[name] != of_env:
            raise InputError(
                f"env has {name}={of_env!r}, and not {given[name]!r}; state the game once"
            )
    return given


def starts_of(env: Any) -> list[set[str]]:
    """Return the names of the starts that each of these envs has had.

    A set goes on growing if its env is in this process and is given other starts.
    """
    labels = [] if env is None else _of_each_env(env, "golf_label")
    return [label["starts"] for label in labels if label]


def _of_each_env(env: Any, attribute: str) -> list[Any]:
    """Take one of Golf's envs, or a Gymnasium or Stable-Baselines3 batch of them."""
    inner = getattr(env, "unwrapped", env)
    if hasattr(inner, "settings"):
        return [getattr(inner, attribute, None)]
    try:
        return list(inner.get_attr(attribute))
    except AttributeError:
        fault = f"{env!r:.80} is none of Golf's envs; state the size and rules in its place"
        raise InputError(fault) from None


class PlainSpec:
    """Keeps the keywords in an env's `spec` to what JSON can hold.

    Minari needs this to make the env again.
    """

    @property
    def spec(self) -> Any:
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: Any) -> None:
        if spec is not None:
            keywords = {name: self._plain(name, value) for name, value in spec.kwargs.items()}
            spec = replace(spec, kwargs=keywords)
        vars(self)["spec"] = spec

    def _plain(self, keyword: str, value: Any) -> Any:
        if keyword in ("starts", "board") and not _is_portable(value):
            return self._boards_as_text()
        if isinstance(value, Enum):
            return value.value
        return value.item() if isinstance(value, np.generic) else value

    def _boards_as_text(self) -> str | list[str]:
        raise NotImplementedError


def _is_portable(boards: Any) -> bool:
    """Whether JSON can hold the boards, and none of them is a file.

    Another folder or machine may lack a file.
    """
    each = boards if isinstance(boards, list | tuple) else [boards]
    return all(isinstance(one, int | str | None) and not os.path.isfile(str(one)) for one in each)


def action_space(settings: Settings, start_names: set[str]) -> spaces.Discrete:
    """Return the action space, with a `golf_label` that says what an agent learns here.

    Stable-Baselines3 saves the space in its zips.
    """
    space: Any = spaces.Discrete(ACTIONS)
    space.golf_label = {
        "version": LABEL_VERSION,
        "id": uuid.uuid4().hex,  # shows that a zip and a `VecNormalize` come from the same env
        "variant": settings.variant.as_stored(),
        "reward": settings.reward,
        "illegal": settings.as_stated()["illegal"],
        "starts": start_names,
    }
    return space


def observation_space(count_cards: bool) -> spaces.Dict:
    # Flat and int64, because Stable-Baselines3 crashes on a 2-D or an int8 MultiDiscrete.
    parts: dict[str, spaces.Space[Any]] = {
        "tableau": spaces.MultiDiscrete(np.full(TABLEAU_CARDS, RANKS + 1)),
        "waste": spaces.Discrete(RANKS + 1),
        "stock": spaces.Discrete(STOCK_CARDS + 1),
    }
    if count_cards:
        parts["unseen"] = spaces.MultiDiscrete(np.full(RANKS, SUITS + 1))
    return spaces.Dict(parts)


def is_legal(game: np.ndarray, action: int) -> bool:
    return bool(game[kernel.LEGAL] >> action & 1)


def why_illegal(game: np.ndarray, action: int) -> str:
    """Say, naming the cards, why an illegal action in an unfinished game is illegal."""
    waste = card_name(int(game[kernel.WASTE]))
    exposed = game[kernel.TABLEAU :: DEPTH][:COLUMNS].tolist()
    if action != DRAW:
        card = exposed[action]
        return f"{card_name(card)} does not play on {waste}" if card else "that column is empty"
    if game[kernel.STOCK_LEFT] == 0:
        return "the stock is empty"
    playable = next(card for column, card in enumerate(exposed) if is_legal(game, column))
    return f"{card_name(playable)} plays on {waste}, and forced_play forbids drawing"


def bad_action(action: object, where: str = "") -> InputError:
    return InputError(f"{where}action {action!r} is not valid; 0 to 6 play that column and 7 draws")


def refusal(game: np.ndarray, action: int, where: str = "") -> Exception:
    """Return the error for an action that the env will not take."""
    if not 0 <= action < ACTIONS:
        return bad_action(action, where)
    if game[kernel.WASTE] == 0:
        return ResetNeeded(f"{where}no game has been dealt; call reset() before step()")
    if game[kernel.LEGAL] == 0:
        return ResetNeeded(f"{where}the game is over; call reset() before step()")
    return IllegalMoveError(f"{where}action {action} is illegal: {why_illegal(game, action)}")
