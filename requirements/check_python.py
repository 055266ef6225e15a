"""Say at once if `make run` cannot work on this Python. Any Python 3 can run this."""

import platform
import sys

OLDEST = (3, 11)
NEWEST = (3, 15)

if not OLDEST <= sys.version_info[:2] <= NEWEST:
    sys.exit(
        "This needs Python 3.11 to 3.15, not "
        + platform.python_version()
        + ": try make PYTHON=python3.13"
    )
if (sys.platform, platform.machine()) == ("darwin", "x86_64"):
    sys.exit(
        "Training needs torch, which has no wheel for an Intel Mac. For all the rest: pip install ."
    )
