"""Run tasks on a Ray cluster that the user has started. No other module imports Ray."""

import contextlib
import copy
import logging
import socket
import uuid
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any
from urllib.parse import urlsplit

from golf_agents.jobs.workers import Workers, packed
from golf_env.errors import InputError, require_extra

_WAIT_SECONDS = 4


def check_answers(address: str) -> None:
    """Fail within seconds, where `ray.init` would retry for minutes."""
    try:
        parts = urlsplit(address if "://" in address else f"//{address}")
        host = parts.hostname
        port = parts.port
    except ValueError:
        host = port = None
    if not host or not port or parts.scheme not in ("", "ray"):
        raise InputError(f"a Ray address is HOST:PORT, ray://HOST:PORT or auto, not {address!r}")
    try:
        socket.create_connection((host, port), _WAIT_SECONDS).close()
    except OSError as error:
        cause = error.strerror or error
        raise InputError(f"no Ray cluster answers at {address}: {cause}") from None


def _attempt(task: Callable[[], Any]) -> tuple[Any, InputError | None]:
    try:
        return task(), None
    except InputError as error:  # Ray would put a traceback into its message
        return None, error


class RayWorkers(Workers):
    def __init__(self, address: str) -> None:
        require_extra("ray", "A Ray cluster")
        if address != "auto":
            check_answers(address)
        import ray

        self._ray = ray
        self._connected_here = not ray.is_initialized()
        if self._connected_here:
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False)
            except (ConnectionError, RuntimeError, ValueError) as error:
                raise InputError(f"cannot use the Ray cluster at {address}: {error}") from None

        alive = [node["Resources"] for node in ray.nodes() if node["Alive"]]
        nodes = [node for node in alive if node.get("CPU")]
        self.cores = max(1, int(sum(node["CPU"] for node in nodes)))
        self.slots = 2 * self.cores  # so that a worker never waits for this process
        # A task that asked for more memory than any node has would wait for ever. So a task asks
        # for this much at most, and the solver checks for itself whether it has enough.
        self._most_memory = int(max((node.get("memory", 0) for node in nodes), default=2**62))
        self._options: dict[str, Any] = {}
        self._remote = ray.remote(num_cpus=1, max_retries=0)(_attempt)

    def submit(self, task: Callable[[], Any], memory: int) -> Future[Any]:
        outcome: Future[Any] = Future()
        remote = self._remote.options(memory=min(memory, self._most_memory), **self._options)
        reference = remote.remote(packed(task))

        def settle(attempt: Future[Any]) -> None:
            if error := attempt.exception():
                outcome.set_exception(error)
                return
            result, input_error = attempt.result()
            if input_error:
                outcome.set_exception(input_error)
            else:
                outcome.set_result(result)

        reference.future().add_done_callback(settle)
        return outcome

    def lost(self, error: BaseException) -> bool:
        errors = self._ray.exceptions
        return isinstance(error, errors.RayError) and not isinstance(error, errors.RayTaskError)

    def fresh(self, process: Workers) -> Workers:
        """Ray keeps apart the workers of tasks whose environments differ."""
        process.close()
        own = copy.copy(self)
        own._options = {"runtime_env": {"env_vars": {"GOLF_WORKERS": uuid.uuid4().hex}}}
        own._connected_here = False
        return own

    def close(self) -> None:
        if self._connected_here:
            with contextlib.suppress(ConnectionError):
                self._ray.shutdown()
