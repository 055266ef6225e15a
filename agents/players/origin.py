"""An agent's origin: what it was made for and from. Every route to an agent fills one in."""

import hashlib
import inspect
import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from golf_agents.agent import Agent, BatchAgent
from golf_agents.storage.config import Config, Duration
from golf_agents.storage.curve_file import CurveData
from golf_agents.storage.starts import start_names
from golf_agents.storage.tensor_files import Tensors, checksum_of_tensors
from golf_env.boards.board import Board
from golf_env.boards.sources import count_shared
from golf_env.errors import InputError
from golf_env.variant import Variant, contrasted

# The first layer and the sharpness are worked out when a policy is exported, so their last bits
# can differ.
_DERIVED = ("first.", "sharpness")


@dataclass(frozen=True)
class Origin:
    # The games that it was made for. There are none if any game will do, or if none is known.
    variants: frozenset[Variant] = frozenset()
    starts: frozenset[str] = frozenset()  # the `start_name`s that it trained on
    seed: int | None = None  # of its training
    share_done: float = 1
    checksum: str | None = None  # SHA-256 of what it is known to be made of
    is_whole: bool = False  # whether only what `checksum` covers and this package decide its moves
    weights: str | None = None  # a mark that is the same for a run, its zip and its live model
    # How it was trained, as far as that is known. The seeds of one learner have the same settings.
    settings: Mapping[str, Any] = field(default_factory=dict)
    illegal: str = "penalize"  # what its env did with its illegal moves
    track: str | None = None  # what its learner was given, if that is known
    env_steps: int | None = None  # that it trained for, if that is known
    budget: str | None = None  # equal for runs that were given the same budget, and used it up
    curve: Path | CurveData | None = None  # its learning curve, or where that can be read
    model: str | None = None  # the name, which may be empty, of the language model that it asks

    def as_stored(self) -> dict[str, Any]:
        """What a finished curve keeps of it."""
        return {
            "variants": [variant.as_stored() for variant in sorted(self.variants, key=str)],
            "starts": sorted(self.starts),
            "seed": self.seed,
            "share_done": self.share_done,
            "checksum": self.checksum,
            "weights": self.weights,
        }

    @classmethod
    def from_stored(cls, stored: dict[str, Any]) -> "Origin":
        sets: dict[str, Any] = {
            "variants": frozenset(Variant(**each) for each in stored["variants"]),
            "starts": frozenset(stored["starts"]),
        }
        return cls(**stored | sets, is_whole=True)

    def playing_through(self, inner: "Origin", variant: Variant) -> "Origin":
        """Return the origin of an agent that has asked a loaded agent for moves in this game."""
        both = (self.variants, inner.variants)
        of_other_games = [variants for variants in both if variants and variant not in variants]
        return replace(
            self,
            variants=frozenset().union(*(of_other_games or both)),
            starts=self.starts | inner.starts,
            share_done=min(self.share_done, inner.share_done),
        )

    def count_trained_on(self, deals: Sequence[int | Board], variant: Variant) -> int:
        is_same_size = any(own.size == variant.size for own in self.variants)
        return count_shared(self.starts, deals, variant.shape) if is_same_size else 0

    def warnings(
        self, variant: Variant, deals: Sequence[int | Board] = (), mid_training: bool = False
    ) -> tuple[str, ...]:
        """Say what would mislead about the agent's figures in these games.

        Each warning is the rest of a sentence that begins with the agent's name.
        """
        found = []
        if self.variants and variant not in self.variants:
            same_size = [each for each in self.variants if each.size == variant.size]
            own, asked = contrasted(same_size or self.variants, variant)
            verb = "trained under" if self.weights else "made for"
            found.append(f"was {verb} {own}, and is playing under {asked}")
        if shared := self.count_trained_on(deals, variant):
            found.append(f"trained on {shared:,} of these {len(deals):,} deals, which flatters it")
        if self.share_done < 1 and not mid_training:
            percent = math.floor(round(100 * self.share_done, 6))
            found.append(f"has done only {percent}% of its training")
        return tuple(found)


def announce(name: str, found: Iterable[str]) -> None:
    for warning in found:
        warnings.warn(f"{name} {warning}", stacklevel=3)


def sha256(*parts: bytes) -> str:
    return hashlib.sha256(b"".join(parts)).hexdigest()


def weights_mark(weights: Tensors) -> str:
    learned = {name: part for name, part in weights.items() if not name.startswith(_DERIVED)}
    return checksum_of_tensors(learned)


def terms_of(config: Config, budget: Duration, history: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of an `Origin` that say how far a run of `golf train` got, and with what."""
    share = budget.share_used(history)
    return {
        "track": config.track,
        "env_steps": history.get("env_steps"),
        "share_done": share,
        "budget": repr(budget) if share >= 1 else None,
    }


def from_metadata(name: str, metadata: dict[str, Any], weights: Tensors, checksum: str) -> Origin:
    config = metadata["config"]
    actual = checksum_of_tensors(weights)
    if metadata.get("tensors_sha256", actual) != actual:
        raise InputError(
            f"{name} has other weights than its JSON describes, as after a kill; resume it"
        )
    sizes = metadata.get("sizes", [config.size])
    return Origin(
        variants=frozenset(replace(config.variant, size=size) for size in sizes),
        starts=start_names(getattr(config, "starts", ())),
        seed=config.seed,
        checksum=checksum,
        is_whole=True,
        weights=weights_mark(weights),
        settings=asdict(config) | {"learner": config.learner},
        **terms_of(config, metadata["budget"], metadata),
    )


def attach(agent: Agent, origin: Origin) -> None:
    """Let an agent that `load` made carry its origin.

    The agent may be frozen, or may have slots and so take no other attributes.
    """
    try:
        object.__setattr__(agent, "golf_origin", origin)
    except AttributeError:
        kind = type(type(agent).__name__, (type(agent),), {"__slots__": (), "golf_origin": origin})
        object.__setattr__(agent, "__class__", kind)


def origin_of(agent: Agent) -> Origin:
    """Return what is known of a live agent before it plays.

    A language model plays in one process, and is paid for. So an agent that holds one in an
    attribute is treated as a language model itself.
    """
    held = getattr(agent, "__dict__", {}).values()
    models = (_carried(part).model for part in (agent, *held))
    return replace(_carried(agent), model=next((name for name in models if name is not None), None))


def _carried(part: Any) -> Origin:
    return inspect.getattr_static(part, "golf_origin", None) or Origin()


def origin_in_play(loaded: BatchAgent, variant: Variant) -> Origin:
    """A loaded agent inside another agent is not made anew, and stays set up for its own game."""
    if loaded.variant and loaded.variant != variant:
        return replace(loaded.golf_origin, variants=frozenset([loaded.variant]))
    return loaded.golf_origin


def adapted(agent: Agent, variant: Variant) -> Agent:
    """Return a loaded agent as its path would have made it for this game."""
    if not isinstance(agent, BatchAgent) or agent.variant in (None, variant):
        return agent
    other = agent.under(variant)
    other.golf_origin = agent.golf_origin
    return other
