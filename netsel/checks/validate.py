"""Runs the checks of the radio and TCP models in a simulator process."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator

import msgspec

from netsel_bridge.errors import NetselError
from netsel_ns3.process.install import plugin_library
from netsel_ns3.process.launcher import refuse_ns3_environment


class Check(msgspec.Struct, frozen=True):
    check: str
    expected: str
    measured: float | None
    passed: bool


def run_checks() -> Iterator[Check]:
    """Yield each check as it finishes."""
    plugin_library()
    refuse_ns3_environment()
    command = [sys.executable, "-m", "netsel_ns3.sim.validation.radios"]
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log) as process:
            for line in process.stdout or ():
                yield msgspec.json.decode(line, type=Check)
        if process.returncode:
            log.seek(0)
            raise NetselError(f"the validation failed to run:\n{log.read()[-2000:]}")
