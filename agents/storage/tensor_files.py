"""The format of weights and checkpoints.

The tensors are in a safetensors file with a version and a checksum, and JSON lies beside it.
"""

import hashlib
import json
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from golf_agents.storage.files import write_atomically
from golf_env.errors import InputError

FORMAT = 1
Tensors = dict[str, np.ndarray]


def check_format(path: Path, version: object, newest: int = FORMAT) -> None:
    if not isinstance(version, int) or version < 1:
        raise InputError(f"{path} is damaged, or is not Golf's: it has no format version")
    if version > newest:
        raise InputError(
            f"{path} has format {version}, newer than this release reads ({newest}); "
            "upgrade golf-solitaire-env"
        )


def checksum_of_tensors(tensors: Tensors, notes: str = "{}") -> str:
    digest = hashlib.sha256(notes.encode())
    for name, tensor in sorted(tensors.items()):
        digest.update(f"{name}{tensor.shape}{tensor.dtype}".encode() + tensor.tobytes())
    return digest.hexdigest()


def write_tensors(path: Path, tensors: Tensors, notes: dict[str, Any] | None = None) -> None:
    tensors = {name: np.require(tensor, requirements="C") for name, tensor in tensors.items()}
    text = json.dumps(notes or {})
    header = {"format": FORMAT, "sha256": checksum_of_tensors(tensors, text), "notes": text}
    # The header goes under one key. Safetensors writes several keys in no fixed order, and equal
    # weights should be equal files.
    write_atomically(path, safetensors.numpy.save(tensors, {"golf": json.dumps(header)}))


def read_tensors(path: Path) -> tuple[Tensors, dict[str, Any]]:
    if not path.is_file():
        raise InputError(f"{path} is missing")
    try:
        with safetensors.safe_open(path, "numpy") as file:
            header = dict(json.loads((file.metadata() or {}).get("golf", "{}")))
            tensors = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except (safetensors.SafetensorError, ValueError, TypeError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(path, header.get("format"))
    if header.get("sha256") != checksum_of_tensors(tensors, str(header.get("notes"))):
        raise InputError(f"{path} is damaged: its checksum does not match")
    if not all(np.isfinite(tensor).all() for tensor in tensors.values()):
        raise InputError(
            f"{path} holds numbers that are not finite: the training that made it diverged"
        )
    return tensors, json.loads(header["notes"])


def read_weights(path: Path) -> tuple[Tensors, str]:
    """Return the tensors, and the SHA-256 of the file that they came from.

    A run may be replacing the file, so it is read again if it has changed meanwhile.
    """
    while True:
        before = path.read_bytes() if path.is_file() else b""
        weights = read_tensors(path)[0]
        if path.read_bytes() == before:
            return weights, hashlib.sha256(before).hexdigest()


def write_document(path: Path, document: dict[str, Any]) -> None:
    write_atomically(path, json.dumps({"format": FORMAT} | document, indent=1) + "\n")


def read_document(path: Path, *required: str, newest: int = FORMAT) -> dict[str, Any]:
    try:
        document = dict(json.loads(path.read_bytes()))
    except FileNotFoundError:
        raise InputError(f"{path} is missing") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is damaged: {error}") from None
    check_format(path, document.get("format"), newest)
    for key in required:
        if key not in document:
            raise InputError(f"{path} is damaged: it has no {key!r}")
    return document
