"""The user's own folders, which an account with no home lacks."""

from pathlib import Path

import platformdirs


def user_folder(kind: str) -> Path:
    """Return this package's "cache" or "data" folder, which need not exist yet.

    Raise `OSError` if the account has no home.
    """
    try:
        folder = getattr(platformdirs, f"user_{kind}_path")("golf-solitaire-env")
    except RuntimeError:
        folder = Path("~")  # as older releases of platformdirs have it
    if not folder.is_absolute():
        raise OSError(
            f"this account has no home for a {kind} folder; set HOME, or GOLF_{kind.upper()}_DIR"
        )
    return folder
