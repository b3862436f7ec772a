"""Runs `wire_probes.py` in a process of its own."""

import json
import subprocess
import sys
from pathlib import Path


def send_over_wires(cases):
    command = [sys.executable, Path(__file__).parent / "wire_probes.py"]
    printed = subprocess.check_output(command, input=json.dumps(cases), text=True, timeout=300)
    return json.loads(printed)
