"""Each learner's settings.

Every field is a flag of `golf train` and an entry in a run's `config.json`.
"""

import math
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from numbers import Real
from typing import Any, ClassVar

from golf_agents.storage.starts import stored_starts
from golf_env.batch import MAX_ENVS
from golf_env.cards import FULL, SIZES
from golf_env.errors import InputError, check_choice, check_flag, check_whole
from golf_env.rules import REWARDS, RULES
from golf_env.variant import Variant

ENV_STEPS = "env steps"
DECISIONS = "decisions"  # a decision is a step that had a choice
_LARGEST = 2**32 - 1
_MAX_ROLLOUT = 2**24


def _setting(
    default: Any, about: str, low: float = 0, high: float = math.inf, choices: Any = None
) -> Any:
    metadata = {"about": about, "range": (low, high), "choices": choices}
    return field(default=default, metadata=metadata)


def _is_number(value: object) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def _checked(setting: Field[Any], value: Any) -> Any:
    """Return the value as the plain Python that JSON can hold."""
    name = setting.name
    low, high = setting.metadata["range"]
    if setting.type is bool:
        return check_flag(name, value)
    if setting.type is int:
        return check_whole(name, value, low, min(high, _LARGEST))
    if setting.type is tuple:  # the starts, which are read once the size is known
        return value
    if setting.type is float:
        if not (_is_number(value) and low <= value <= high):
            raise InputError(f"{name} must be a number from {low} to {high}, not {value!r}")
        return value if isinstance(value, int) else float(value)
    if setting.metadata["choices"]:
        check_choice(name, value, setting.metadata["choices"])
    if not isinstance(value, str):
        raise InputError(f"{name} must be text, not {value!r}")
    return value


@dataclass(frozen=True)
class Config:
    learner: ClassVar[str]

    rules: str = _setting("standard", "the rule set", choices=RULES)
    forced_play: bool = _setting(False, "forbid drawing while a card plays")
    size: str = _setting("full", "the size of the deck and the table", choices=tuple(SIZES))
    seed: int = _setting(0, "the seed of the deals and the network", high=2**32 - 1)
    threads: int = _setting(
        1, "how many threads torch uses; a run repeats exactly only with the same number", 1, 1024
    )
    device: str = _setting("cpu", "torch's device, such as cpu, cuda or auto")
    eval_deals: int = _setting(
        2000,
        "how many deals each of the curve's ten points is measured on; 0 for no curve",
        high=1_000_000,
    )

    @property
    def variant(self) -> Variant:
        return Variant(self.rules, self.forced_play, self.size)

    @property
    def track(self) -> str:
        """What the learner is given.

        An expert uses the solver. Every policy but the plain MLP has features that are worked out
        from the rules.
        """
        if self.learner == "expert":
            return "key"
        return "env" if vars(self)["policy"] == "mlp" else "rules"

    def __post_init__(self) -> None:
        for setting in fields(self):
            object.__setattr__(self, setting.name, _checked(setting, getattr(self, setting.name)))
        _ = self.variant  # refuses rules that the size lacks


@dataclass(frozen=True)
class PPOConfig(Config):
    learner = "ppo"

    reward: str = _setting("blend", "the env's reward", choices=("blend", *REWARDS))
    policy: str = _setting(
        "ends",
        "the network: ends scores each place to stop playing cards, "
        "columns scores each playable card, and mlp is a plain MLP",
        choices=("ends", "columns", "mlp"),
    )
    count_cards: bool = _setting(True, "show the policy how many of each rank the stock holds")
    width: int = _setting(64, "units in the widest hidden layer", low=2, high=8192)
    activation: str = _setting(
        "tanh", "the activation function of the mlp policy", choices=("tanh", "relu")
    )
    n_envs: int = _setting(256, "games played at once", 1, MAX_ENVS)
    n_steps: int = _setting(16, "steps of each game between updates", low=2)
    batch_size: int = _setting(512, "steps in a minibatch", low=2)
    n_epochs: int = _setting(1, "passes over each rollout", low=1)
    learning_rate: float = _setting(
        3e-3, "Adam's learning rate at the start; it falls to zero over the run"
    )
    gamma: float = _setting(1.0, "the discount", high=1)
    gae_lambda: float = _setting(0.6, "GAE's lambda", high=1)
    clip_range: float = _setting(0.2, "PPO's clipping range")
    ent_coef: float = _setting(0.0, "the entropy bonus")
    vf_coef: float = _setting(20.0, "the weight of the value loss")
    max_grad_norm: float = _setting(0.5, "the gradient's largest norm")
    starts: tuple = _setting(
        (), "train only on these deals, such as 1-100, or on files of boards or deals"
    )
    reshuffle: bool = _setting(False, "shuffle a start's stock each time that it is played")

    def __post_init__(self) -> None:
        super().__post_init__()
        starts = stored_starts(() if self.starts is None else self.starts, self.variant.shape)
        object.__setattr__(self, "starts", starts)
        if self.reshuffle and not self.starts:
            raise InputError("reshuffle is only for a run with starts")

        rollout = self.n_envs * self.n_steps
        if rollout > _MAX_ROLLOUT:
            raise InputError(f"n_envs times n_steps can be at most {_MAX_ROLLOUT:,}")
        # The advantage in a minibatch of one step would be normalised to NaN.
        if rollout % self.batch_size == 1:
            raise InputError(
                f"batch_size={self.batch_size} leaves a last minibatch of one step; change it"
            )


@dataclass(frozen=True)
class ExpertConfig(Config):
    learner = "expert"

    reward: str = _setting("win", "what the agent plays for first", choices=REWARDS)
    network: str = _setting(
        "matching",
        "its features: summary counts the cards, and matching adds how well each card can be fed",
        choices=("matching", "summary"),
    )
    width: int = _setting(128, "units in the first hidden layer", low=2, high=8192)
    games: int = _setting(256, "games of self-play between updates", 1, 100_000)
    explore: float = _setting(
        0.04,
        "how often self-play stops a chain somewhere other than the best-looking place",
        high=1,
    )
    td_lambda: float = _setting(0.3, "TD's lambda", high=1)
    exact_size: int = _setting(
        30_000,
        "solve a game exactly once at most this many positions lie ahead; 0 for never",
        high=30_000_000,
    )
    memory: int = _setting(200_000, "chain ends kept for replay", 1, 100_000_000)
    replays: float = _setting(1.5, "how often each chain end is trained on, on average", 0.01, 1000)
    batch_size: int = _setting(512, "chain ends in a minibatch", 1, 1_000_000)
    learning_rate: float = _setting(
        3e-3, "Adam's learning rate at the start; it falls to zero over the run"
    )
    weight_decay: float = _setting(0.02, "AdamW's decay")


OTHER_POLICIES_DEFAULTS = {
    "n_envs": 1024,
    "batch_size": 1024,
    "gae_lambda": 0.9,
    "ent_coef": 0.005,
    "vf_coef": 4.0,
}
# These were chosen on the tiny and the small size, by deals from 1,000,001. With less entropy, the
# policy settles too soon.
SMALLER_MLP_DEFAULTS = {
    "width": 128,
    "activation": "relu",
    "n_envs": 512,
    "n_epochs": 4,
    "gae_lambda": 0.3,
    "ent_coef": 0.06,
}
CONFIGS: dict[str, type[Config]] = {config.learner: config for config in (PPOConfig, ExpertConfig)}


def checked_settings(learner: str, settings: dict[str, Any]) -> dict[str, Any]:
    """Check each setting on its own, since other settings may still be added."""
    check_choice("learner", learner, CONFIGS)
    known = {setting.name: setting for setting in fields(CONFIGS[learner])}
    for name in settings:
        check_choice("setting", name, known)
    return {name: _checked(known[name], value) for name, value in settings.items()}


def config_from(learner: str, settings: dict[str, Any]) -> Config:
    settings = checked_settings(learner, settings)
    policy = settings.get("policy")
    defaults: dict[str, Any] = OTHER_POLICIES_DEFAULTS if policy in ("columns", "mlp") else {}
    if policy == "mlp" and settings.get("size", FULL.name) != FULL.name:
        defaults = defaults | SMALLER_MLP_DEFAULTS
    return CONFIGS[learner](**defaults | settings)


def stored_config(document: dict[str, Any]) -> Config:
    """Read a run's config. If an expert's config names no network, it means the first, summary."""
    implied = {"network": "summary"} if document["learner"] == "expert" else {}
    return config_from(document["learner"], implied | document["config"])


@dataclass(frozen=True)
class Duration:
    """How long a run lasts in all: either minutes of training or steps."""

    minutes: float | None = None
    steps: int | None = None
    unit: str = DECISIONS  # of `steps`; format 1 of runs has no unit, and counts decisions

    def __post_init__(self) -> None:
        check_choice("unit", self.unit, (ENV_STEPS, DECISIONS))
        if (self.minutes is None) == (self.steps is None):
            raise InputError("give either minutes or steps")
        if self.steps is not None:
            object.__setattr__(self, "steps", check_whole("steps", self.steps, 1, 10**15))
        elif self.minutes and _is_number(self.minutes) and self.minutes > 0:
            is_whole = isinstance(self.minutes, int)
            object.__setattr__(self, "minutes", self.minutes if is_whole else float(self.minutes))
        else:
            raise InputError(f"minutes must be a number above 0, not {self.minutes!r}")

    def count(self, history: Mapping[str, Any]) -> int:
        return history["env_steps" if self.unit == ENV_STEPS else "steps"]

    def share_used(self, history: Mapping[str, Any]) -> float:
        if self.minutes:
            return history["seconds"] / (60 * self.minutes)
        return self.count(history) / (self.steps or 1)
