"""Starts simulator hosts and lends them to runs. It loads no ns-3 itself."""

import atexit
import contextlib
import errno
import logging
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from multiprocessing import Pipe
from pathlib import Path

import msgspec

from netsel_bridge.errors import InputError, NetselError
from netsel_ns3.process.fork import describe_exit
from netsel_ns3.process.install import plugin_library
from netsel_ns3.process.jobs import DomainJob, log_path, no_room_for_captures

_log = logging.getLogger("netsel")
_LOG_TAIL_LINES = 12
_LOG_TAIL_BYTES = 4000
_PROBE_BYTES = 1 << 16
_STOP_TIMEOUT_S = 2.0
# The user's own settings of these win.
_ENVIRONMENT = {
    "OPENBLAS_NUM_THREADS": "1",
    # ns-3 frees and allocates the same small blocks millions of times.
    "GLIBC_TUNABLES": "glibc.malloc.tcache_count=1000:glibc.malloc.trim_threshold=33554432",
}


class SimulatorDied(NetselError):
    pass


class Host:
    """A process that has ns-3 loaded. It serves one run at a time, and ends with this process."""

    def __init__(self) -> None:
        plugin_library()
        self._owner = os.getpid()
        self._jobs: list[DomainJob] = []
        self._folder = private_folder()
        self._control, host_end = Pipe()
        with host_end, log_path(self._folder).open("wb") as log:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-m",
                    "netsel_ns3.process.host",
                    str(host_end.fileno()),
                    self._folder,
                ],
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[host_end.fileno()],
                cwd=self._folder,
                env=_ENVIRONMENT | os.environ,
            )
        atexit.register(self.close)

    @property
    def usable(self) -> bool:
        return self._owner == os.getpid() and self._process.poll() is None

    def new_run_folder(self) -> Path:
        """A folder that only this user can enter, for the run's socket and files."""
        return Path(tempfile.mkdtemp(prefix="", dir=self._folder))

    def start(self, jobs: Sequence[DomainJob]) -> None:
        self._jobs = list(jobs)
        # If the host has died, check() says how.
        with contextlib.suppress(ConnectionError):
            self._control.send_bytes(msgspec.msgpack.encode(jobs))

    def check(self, wait_s: float = 0) -> None:
        """Raise SimulatorDied if the host or a process of the current run has failed."""
        try:
            if not self._control.poll(wait_s):
                return
            position, code = msgspec.msgpack.decode(self._control.recv_bytes())
        except (EOFError, ConnectionError):
            raise _died("host", self._process.wait(), self._folder) from None
        job = self._jobs[position]
        if job.captures and _is_full(Path(job.folder)):  # ns-3's pcap writer names no cause.
            raise SimulatorDied(no_room_for_captures(Path(job.folder)))
        raise _died(f"of {job.network_names}", code, Path(job.folder))

    def stop(self) -> None:
        """End the current run's processes. A host that does not confirm it is closed."""
        if not self._confirms_stop():
            self.close()
        elif os.environ.get("NS_LOG"):
            for job in self._jobs:
                _pass_on_log(job)

    def _confirms_stop(self) -> bool:
        with contextlib.suppress(EOFError, OSError):
            self._control.send_bytes(msgspec.msgpack.encode([]))
            while self._control.poll(_STOP_TIMEOUT_S):
                if msgspec.msgpack.decode(self._control.recv_bytes()) is None:
                    return True
        return False

    def close(self) -> None:
        atexit.unregister(self.close)
        if self.usable:
            self._process.kill()  # The kernel then kills its children.
            self._process.wait()
        if self._owner == os.getpid():
            shutil.rmtree(self._folder, ignore_errors=True)
        self._control.close()
        assert self._process.stdin
        self._process.stdin.close()


_idle_hosts: list[Host] = []


def ns3_environment() -> dict[str, str]:
    """The variables, if set, from which ns-3 would take settings."""
    names = "NS_ATTRIBUTE_DEFAULT", "NS_GLOBAL_VALUE"
    return {name: os.environ[name] for name in names if os.environ.get(name)}


def refuse_ns3_environment() -> None:
    """No key or manifest of a scenario's run holds these settings."""
    for name in ns3_environment():
        raise InputError(
            f"unset {name}: it changes ns-3 without showing in the result. "
            "Use the scenario's attributes and the run's seed instead"
        )


def borrow_host() -> Host:
    """Take an idle host, or start one. It loads ns-3 while the caller goes on."""
    refuse_ns3_environment()
    with contextlib.suppress(IndexError):
        while not (host := _idle_hosts.pop()).usable:
            host.close()
        return host
    return Host()


def return_host(host: Host) -> None:
    _idle_hosts.append(host)


def private_folder() -> Path:
    # A socket's path may have 107 bytes, and ours add about 40 to this folder's.
    fits = len(os.fsencode(tempfile.gettempdir())) <= 60
    return Path(tempfile.mkdtemp(prefix="netsel-", dir=None if fits else "/tmp"))


def _pass_on_log(job: DomainJob) -> None:
    """The run's folder is about to go, with what the user asked ns-3 to log."""
    with contextlib.suppress(OSError), log_path(Path(job.folder)).open(errors="replace") as log:
        for line in log:
            _log.warning("%s: %s", job.network_names, line.rstrip())


def _is_full(folder: Path) -> bool:
    """Only a write shows a quota, which the free space does not."""
    try:
        (folder / "probe").write_bytes(bytes(_PROBE_BYTES))
    except OSError as error:
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    return False


def _died(which: str, code: int, folder: Path) -> SimulatorDied:
    tail = "(none)"
    with contextlib.suppress(OSError), log_path(folder).open("rb") as log:
        log.seek(max(0, log.seek(0, os.SEEK_END) - _LOG_TAIL_BYTES))
        lines = log.read().decode(errors="replace").splitlines()[-_LOG_TAIL_LINES:]
        tail = "\n  ".join(lines) or tail
    return SimulatorDied(
        f"the simulator {which} {describe_exit(code)}\nThe end of ns-3's output:\n  {tail}"
    )
