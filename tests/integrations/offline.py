"""Run a command with no network but loopback, and a scratch home: `python offline.py COMMAND...`.

Linux only. Starting Ray queries cloud metadata addresses even with its usage statistics off, so its
tests run in here.
"""

import fcntl
import os
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil

SET_INTERFACE_FLAGS, UP = 0x8914, 1
BOOTSTRAP = "cluster_name: local\nprovider: {type: local}\nmin_workers: 0\nmax_workers: 0\n"


def is_offline():
    up = [name for name, state in psutil.net_if_stats().items() if state.isup]
    return up == ["lo"] and (Path.home() / "ray_bootstrap_config.yaml").exists()


def main(words):
    if words[0] != "--inside":
        flags = "-n" if os.geteuid() == 0 else "-rn"
        os.execvp("unshare", ["unshare", flags, sys.executable, __file__, "--inside", *words])
    with socket.socket() as handle:
        fcntl.ioctl(handle, SET_INTERFACE_FLAGS, struct.pack("16sH22x", b"lo", UP))
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text(BOOTSTRAP)
        cache = os.environ.get("XDG_CACHE_HOME") or str(
            Path.home() / ".cache"
        )  # keeps the compiled code
        quiet = {
            "HOME": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        }
        quiet["HF_HUB_OFFLINE"] = "1"  # models come from the cache
        direct = {
            name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")
        }
        return subprocess.call(words[1:], env=direct | quiet | {"XDG_CACHE_HOME": cache})


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
