"""What a player is told when a file of the data folder cannot be written."""

import uuid
from pathlib import Path

from golf_scripts.window.wording import cause_of


def cannot_save(folder: Path, what: str, error: Exception) -> str:
    """Return the notice for a file that cannot be written.

    If the whole folder is at fault, the words are the same for every file, and so are shown once.
    """
    probe = folder / f".{uuid.uuid4().hex}"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        probe.touch()
        probe.unlink()
    except OSError as refusal:
        cause = "it is read-only" if isinstance(refusal, PermissionError) else cause_of(refusal)
        return (
            f"Nothing can be saved in the folder {folder}: {cause}. "
            "You can still play, but new games, scores and settings last only until you exit."
        )
    return f"{what}: {cause_of(error)}."
