"""What the training loop asks of a learner, and the torch housekeeping that both learners share."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np
import torch

from golf_agents.storage.tensor_files import Tensors
from golf_env.errors import InputError

_LARGEST_WEIGHT = 1e6


class Progress(NamedTuple):
    steps: int  # decisions
    env_steps: int  # every move, forced ones too
    strokes: np.ndarray  # of the games that ended
    losses: dict[str, float]


class Learner(Protocol):
    def advance(self, seed: int, share_left: float) -> Progress:
        """Play and learn for one round.

        All of the round's randomness comes from `seed` and `state()`, so a resumed run repeats
        exactly.
        """

    def warm_up(self) -> None:
        """Compile and load what `advance` needs, changing nothing."""

    def weights(self) -> Tensors:
        """What the agent needs in order to play."""

    def state(self) -> Tensors:
        """What `restore` needs in order to go on."""

    def restore(self, state: Tensors) -> None: ...

    def export(self, folder: Path, terms: dict[str, Any]) -> None:
        """Write any files meant for other libraries."""


def usable_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        probe = torch.ones(1, device=name)
        probe.cpu()  # the meta device makes tensors, but holds no numbers
        return probe.device
    except (RuntimeError, ValueError, AssertionError, ImportError) as error:
        reason = str(error).splitlines()[0][:120]
        raise InputError(f"device {name!r} cannot be used: {reason}") from None


def has_diverged(weights: Tensors) -> bool:
    """Weights this large are finite, but what is computed from them soon is not."""
    return not all((np.abs(tensor) < _LARGEST_WEIGHT).all() for tensor in weights.values())


def module_tensors(module: torch.nn.Module) -> Tensors:
    tensors = module.state_dict()
    return {name: tensor.detach().cpu().numpy().copy() for name, tensor in tensors.items()}


def torch_state(module: torch.nn.Module, optimizer: torch.optim.Optimizer) -> Tensors:
    state = {f"module/{name}": tensor for name, tensor in module_tensors(module).items()}
    for index, moments in optimizer.state_dict()["state"].items():
        for name, tensor in moments.items():
            state[f"optimizer/{index}/{name}"] = tensor.cpu().numpy()
    return state


def restore_torch_state(
    module: torch.nn.Module, optimizer: torch.optim.Optimizer, state: Tensors
) -> None:
    weights: dict[str, torch.Tensor] = {}
    moments: dict[int, Any] = {}
    for key, array in state.items():
        match key.split("/"):
            case ["module", name]:
                weights[name] = torch.tensor(array)
            case ["optimizer", index, name]:
                moments.setdefault(int(index), {})[name] = torch.tensor(array)
    try:
        module.load_state_dict(weights)
    except RuntimeError:
        raise InputError("the checkpoint's network does not match the run's config.json") from None
    optimizer.load_state_dict(optimizer.state_dict() | {"state": moments})
