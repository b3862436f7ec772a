"""The simulator host: loads ns-3 once, then forks a process for each radio domain of each run.

Usage: python -m netsel_ns3.process.host CONTROL_FD FOLDER. It ends when its standard input closes.
"""

import fcntl
import functools
import os
import select
import shutil
import signal
import sys
from multiprocessing.connection import Connection
from pathlib import Path

import msgspec

from netsel_ns3.process.fork import fork, wait
from netsel_ns3.process.jobs import DomainJob, PilotJob, log_path

_REAP_PERIOD_S = 0.1


def main(control_fd: int, folder: Path) -> None:
    children: dict[int, int] = {}  # The job's position, by process id.
    try:
        _exit_with_parent()
        from netsel_ns3.sim.rehearsal import rehearse

        rehearse()
        _serve(Connection(control_fd), children)
    except (EOFError, ConnectionError, SystemExit):
        _stop(children)
        shutil.rmtree(folder, ignore_errors=True)
        os._exit(0)


def _exit_with_parent() -> None:
    """The kernel signals the closing of the pipe, even after `kill -9` and while ns-3 loads."""
    for ending in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.SIG_IGN)  # The parent hears it too, and decides.
    signal.signal(signal.SIGIO, lambda *_: sys.exit())
    fcntl.fcntl(0, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(0, fcntl.F_SETFL, os.O_ASYNC)
    if select.select([0], [], [], 0)[0]:
        sys.exit()


def _serve(control: Connection, children: dict[int, int]) -> None:
    """A list of jobs starts a run, and an empty one ends it. Failed exits are reported."""
    while True:
        if control.poll(_REAP_PERIOD_S if children else None):
            jobs = msgspec.msgpack.decode(control.recv_bytes(), type=list[DomainJob | PilotJob])
            _stop(children)
            for position, job in enumerate(jobs):
                children[fork(functools.partial(_run_job, job, control))] = position
            if not jobs:
                control.send_bytes(msgspec.msgpack.encode(None))
        for child in list(children):
            if (code := wait(child, block=False)) is not None:
                position = children.pop(child)
                if code:
                    control.send_bytes(msgspec.msgpack.encode((position, code)))


def _run_job(job: DomainJob, control: Connection) -> None:
    from netsel_ns3.sim.domain import run_domain
    from netsel_ns3.sim.pilot import run_pilot

    control.close()
    log = os.open(log_path(Path(job.folder)), os.O_WRONLY | os.O_CREAT | os.O_APPEND)
    os.dup2(log, 1)
    os.dup2(log, 2)
    if isinstance(job, PilotJob):
        run_pilot(job)
    else:
        run_domain(job)


def _stop(children: dict[int, int]) -> None:
    for child in children:
        os.kill(child, signal.SIGKILL)
    while children:
        wait(children.popitem()[0])


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
