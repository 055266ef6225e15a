"""`--ray` on a real cluster of two nodes, each with one core."""

import contextlib
import json
import signal
import socket
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from subprocess import PIPE

import psutil
import pytest
from ray.cluster_utils import Cluster

BIN = Path(sys.executable).parent
PORT = 6399
ADDRESS = f"127.0.0.1:{PORT}"
JOBS = ["solve 1-3000", "benchmark random chain expert@0 --deals 1-2100"]


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@pytest.fixture(scope="module")
def cluster(no_network):
    """The two nodes' raylets.

    `ray start` would add no node to a cluster that is held to loopback.
    """
    node = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "node_ip_address": "127.0.0.1"}
    nodes = Cluster(
        True, head_node_args=node | {"include_dashboard": False, "gcs_server_port": PORT}
    )
    try:
        both = (nodes.head_node, nodes.add_node(**node))
        yield [psutil.Process(each.all_processes["raylet"][0].process.pid) for each in both]
    finally:
        nodes.shutdown()


def busy_workers(node):
    found = []
    for process in node.children(recursive=True):
        with contextlib.suppress(psutil.Error):
            found += [process] * "".join(process.cmdline()).startswith("ray::_attempt")
    return found


def start(line, *more):
    command = [BIN / "golf", *line.split(), "--json", *more]
    hear_ctrl_c = partial(
        signal.signal, signal.SIGINT, signal.SIG_DFL
    )  # a background job ignores it
    return subprocess.Popen(command, stdout=PIPE, stderr=PIPE, text=True, preexec_fn=hear_ctrl_c)


def rows(process):
    out, err = process.communicate(timeout=600)
    assert process.returncode == 0, err
    return [json.loads(line) | {"seconds_per_game": 0} for line in out.splitlines()], err


@pytest.fixture(scope="module", params=JOBS)
def job(request):
    return request.param, rows(start(request.param))[0]


def test_both_nodes_work_and_a_killed_worker_changes_nothing(cluster, job):
    line, expected = job
    process = start(line, "--ray", ADDRESS)
    wait_for(lambda: busy_workers(cluster[0]))
    wait_for(lambda: busy_workers(cluster[1]))[0].kill()
    assert rows(process)[0] == expected


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_job_resumes(cluster, job, stop, tmp_path):
    line, expected = job
    process = start(line, "--ray", ADDRESS)
    wait_for(lambda: any(p.read_text().count("\n") > 1 for p in tmp_path.glob("cache/*.jsonl")))
    process.send_signal(stop)
    assert "Traceback" not in process.communicate()[1]
    assert process.returncode in (130, -signal.SIGKILL)
    resumed, err = rows(start(line, "--ray", ADDRESS))
    assert (resumed, "Going on from" in err) == (expected, True)


def test_hidden_values_are_the_same(cluster):
    line = "solve 1-2 --hidden --rules microsoft"
    assert rows(start(line, "--ray", ADDRESS))[0] == rows(start(line))[0]


def test_a_review_is_the_same(cluster):
    line = "review chain --deals 1 --shuffles 5 --rules microsoft"
    assert rows(start(line, "--ray", ADDRESS))[0] == rows(start(line))[0]


def test_no_worker_serves_two_factories(cluster):
    agent = "import os, sys\nsys.path.append(os.path.dirname(__file__) + '/src')\n"
    agent += "import policy\nclass A:\n act = policy.act"
    for name, choice in (("old", "7 - mask[:, ::-1].argmax(1)"), ("new", "mask.argmax(1)")):
        Path(name, "src").mkdir(parents=True)
        Path(name, "src/policy.py").write_text(f"def act(self, obs, mask): return {choice}")
        Path(name, "agent.py").write_text(agent)
    line = "benchmark old/agent.py:A new/agent.py:A --size tiny --deals 1-1100"
    old, new = rows(start(line, "--ray", ADDRESS))[0]
    assert new["strokes_vs_baseline"] == 0 < old["strokes_vs_baseline"]


def test_an_address_that_does_not_answer_is_one_line(golf):
    with socket.socket() as ours:
        ours.bind(("127.0.0.1", 0))
        line = f"solve 1 --ray 127.0.0.1:{ours.getsockname()[1]}"
        assert "no Ray cluster answers" in golf(line).complaint


def test_the_loss_of_a_whole_node_changes_nothing(cluster):
    """It comes last, since the node stays dead."""
    line = JOBS[0]
    process = start(line, "--ray", ADDRESS)
    wait_for(lambda: busy_workers(cluster[1]))
    for part in (*cluster[1].children(recursive=True), cluster[1]):
        with contextlib.suppress(psutil.Error):
            part.kill()
    assert rows(process)[0] == rows(start(line))[0]
