"""Starts the traces that a simulator process writes into its folder."""

from pathlib import Path
from typing import Any

from netsel_ns3.process.jobs import DomainJob, packets_path, pcap_path, radio_path
from netsel_ns3.scenario.record import microseconds
from netsel_ns3.scenario.world import STEP_S
from netsel_ns3.sim.bindings import plugin
from netsel_ns3.sim.builder import Topology


def start_captures(job: DomainJob, topology: Topology, attachments: list[Any]) -> Any:
    """Call it once the terminals have attached. Returns what to close, or None."""
    if not {"packets", "radio", "pcap"} & set(job.captures):
        return None
    captures, folder = plugin.Captures(), Path(job.folder)
    for attachment in attachments:
        attachment.SetCaptures(captures)
    sites = [topology.sites[index] for index in job.offered]
    links = [(user, site) for user in range(len(attachments)) for site in sites]
    if "packets" in job.captures:
        trace = captures.OpenPackets(str(packets_path(folder)))
        plugin.WatchCoreLosses(trace)
        for site in sites:
            topology.radio_of(site).watch_losses(site, trace)
            for device in site.backhaul:
                plugin.WatchBackhaulLosses(trace, device)
    if "radio" in job.captures:
        step_us, warmup_us = microseconds(STEP_S), microseconds(job.scenario.warmup_s)
        captures.OpenRadio(str(radio_path(folder)), warmup_us - warmup_us % step_us, step_us)
        for user, site in links:
            captures.AddToRadio(topology.sensors[site.index][user], user, site.index)
    if "pcap" in job.captures:
        for user, site in links:
            captures.OpenPcap(site.devices[user], str(pcap_path(folder, user, site.index)))
    return captures
