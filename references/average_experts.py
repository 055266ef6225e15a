"""Join trained experts into one wider network, whose outputs are the mean of their logits.

Much of a network's error is the noise of its own training, so two networks that were trained apart
err less together.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from golf_agents.storage.config import ExpertConfig
from golf_agents.storage.run_folder import read_metadata, write_weights
from golf_agents.storage.tensor_files import read_document, read_weights
from golf_env.errors import InputError


def write_average(members: Sequence[Path], out: Path) -> None:
    """Write `out` and its JSON from experts' `.safetensors` files.

    Any `matching` network must come first in `members`.
    """
    from scipy.linalg import block_diag

    configs = [read_metadata(path)["config"] for path in members]
    kinds = {(type(config), config.variant, config.reward) for config in configs}
    if len(kinds) > 1 or type(configs[0]) is not ExpertConfig:
        raise InputError("only experts for the same rules and reward can be averaged")

    weights, checksums = zip(*map(read_weights, members), strict=True)
    each = {name: [own[name] for own in weights] for name in weights[0]}
    # In either kind of network the summary's inputs come last, so the padding goes in front.
    inputs = each["first.weight"][0].shape[1]
    padded = [np.pad(part, ((0, 0), (inputs - part.shape[1], 0))) for part in each["first.weight"]]
    joined = {
        "first.weight": np.vstack(padded),
        "first.bias": np.concatenate(each["first.bias"]),
        "second.weight": block_diag(*each["second.weight"]),
        "second.bias": np.concatenate(each["second.bias"]),
        "heads.weight": np.hstack(each["heads.weight"]) / len(members),
        "heads.bias": np.mean(each["heads.bias"], axis=0),
    }

    first, *others = (read_document(path.with_suffix(".json")) for path in members)
    averaged = []
    for other, checksum in zip(others, checksums[1:], strict=True):
        how_made = {key: part for key, part in other.items() if key not in ("format", "curve")}
        averaged.append(how_made | {"sha256": checksum})
    write_weights(out, joined, first | {"averaged_with": averaged})
