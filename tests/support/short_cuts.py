"""Compares runs with and without the short cuts of `fast_neighbours`."""

import os
import subprocess
import sys

from pandas.testing import assert_frame_equal
from paths import SUPPORT
from small_worlds import scenario

import netsel


def busy_world(networks, **fields):
    both_ways = ["meeting-video", "file-sharing"]
    defaults = {"flows": 2, "drain_s": 0.1, "traffic_types": both_ways}
    return scenario(networks=networks, **defaults | fields)


def assert_same_as_full_radios(world, seed=1):
    full_world = netsel.replace(world, fast_neighbours=False)
    traces = ["packets", "radio"]
    fast, full = (netsel.record(x, seed=seed, traces=traces) for x in (world, full_world))
    assert_frame_equal(fast.packets, full.packets, check_exact=True)
    assert_frame_equal(fast.radio, full.radio, check_exact=True)
    assert_frame_equal(fast.flows, full.flows, rtol=1e-9)
    return fast


def radio_work(kind):
    """The events and the logs of the three runs of radio_work.py."""
    environment = os.environ | {"PYTHONPATH": str(SUPPORT)}
    command = [sys.executable, SUPPORT / "radio_work.py", kind]
    done = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    return [int(x) for x in done.stdout.split()], done.stderr.split("done\n")[:3]
