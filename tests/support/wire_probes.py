"""Sends flows over bare links that standard input describes, and prints their results as JSON."""

import json
import os
import sys

import msgspec

import netsel
from netsel_ns3.sim.bindings import load_module, ns
from netsel_ns3.sim.sources import new_source
from netsel_ns3.sim.terminal import run_until, take_report
from netsel_ns3.sim.validation.tcp import attach_to_wire

load_module("core", "simulator")


def send(link, traffic_type, duration_s=1, attributes=None, flow=0, drain_s=10, **traffic):
    """Without a `lead_in_s` among the fields of `traffic`, the flow has none."""
    attachment = attach_to_wire(netsel.Backhaul(**link), attributes=attributes or {})
    record = netsel.Traffic(name="probe", like=traffic_type, **traffic)
    source = new_source(record.filled(None if "lead_in_s" in traffic else 1), record.frames or ())
    times_us = round(duration_s * 1e6), round(drain_s * 1e6)
    attachment.StartFlow(flow, 0, source, *times_us)
    run_until(source.leadInUs + sum(times_us))
    report = msgspec.structs.asdict(take_report(attachment, flow, 0, 0))
    ns.Simulator.Destroy()
    short = {"offered": "offered_mbps", "mbps": "throughput_mbps", "loss": "loss_rate"}
    return report | {name: report[field] for name, field in short.items()}


if __name__ == "__main__":
    print(json.dumps([send(**case) for case in json.load(sys.stdin)]), flush=True)
    os._exit(0)
