"""Start real processes, and see that nothing they started outlives them."""

import contextlib
import os
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import psutil

END_WITHIN_S = 5
_MARK = "NETSEL_TEST_FAMILY"


def wait_until(condition, timeout_s=120):
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still waiting after {timeout_s} s"
        time.sleep(0.03)
    return value


class Family:
    """A Python process and its descendants, known by an inherited mark even once orphaned."""

    def __init__(self, *arguments, cwd, env=()):
        self._mark = uuid.uuid4().hex
        self._log = Path(cwd) / f"{self._mark}.log"
        inherited = {**os.environ, "PYTHONPATH": str(Path(__file__).parent), _MARK: self._mark}
        # A test run in the background ignores Ctrl-C, and its children would inherit that.
        previous = signal.signal(signal.SIGINT, signal.default_int_handler)
        with self._log.open("wb") as log:
            self.parent = subprocess.Popen(
                [sys.executable, *map(str, arguments)],
                cwd=cwd,
                env=inherited | dict(env),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        signal.signal(signal.SIGINT, previous)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in self.members():
            with contextlib.suppress(psutil.NoSuchProcess):
                process.kill()
        self.parent.kill()
        self.parent.wait()

    @property
    def output(self):
        return self._log.read_text(errors="replace")

    def members(self):
        processes = psutil.process_iter(["environ"])
        return [p for p in processes if (p.info["environ"] or {}).get(_MARK) == self._mark]

    def wait_for(self, condition):
        def met():
            running = self.parent.poll() is None
            value = condition()
            assert value or running, self.output
            return value

        return wait_until(met)

    def press_ctrl_c(self):
        os.killpg(self.parent.pid, signal.SIGINT)

    def ends(self, within_s=END_WITHIN_S):
        """Wait until every member is gone, and return the parent's exit status."""
        wait_until(lambda: self.parent.poll() is not None and not self.members(), within_s)
        return self.parent.returncode
