"""Completes a user's own traffic types: with the frames of their files, and with MOS curves."""

import math
from collections.abc import Iterable
from pathlib import Path

import msgspec

from netsel_agent.mos import MosRow, MosTable
from netsel_analysis.traces.frames_file import read_frames
from netsel_bridge.errors import InputError
from netsel_bridge.traffic_types import BUILT_IN, TrafficType, plain_spelling
from netsel_ns3.scenario.record import replace
from netsel_ns3.scenario.traffic import MAX_FRAMES, Traffic


def with_frames_read(listed: Iterable[str | Traffic], folder: Path) -> list[str | Traffic]:
    resolved = []
    for traffic in listed:
        if isinstance(traffic, Traffic) and isinstance(path := traffic.frames, str):
            if len(frames := read_frames(folder / path)) > MAX_FRAMES:
                raise InputError(f"{folder / path} has more than {MAX_FRAMES:,} frames")
            traffic = replace(traffic, frames=frames)
        resolved.append(traffic)
    return resolved


def with_curves(table: MosTable, types: Iterable[TrafficType]) -> MosTable:
    """A type that has no row of its own gets those of the type that it is like."""
    rows = list(table.rows)
    for traffic in types:
        if traffic.name in table.traffic_types:
            continue
        spelt = plain_spelling(traffic.name)
        own = [row for row in table.rows if plain_spelling(row.traffic_type) == spelt]
        alike = (_moved(row, traffic) for row in table.rows if row.traffic_type == traffic.like)
        rows += [msgspec.structs.replace(x, traffic_type=traffic.name) for x in own or alike]
    return MosTable(tuple(rows), table.rounded)


def _moved(row: MosRow, traffic: TrafficType) -> MosRow:
    """A player's curve rates goodput against the media rate, so it moves with that rate."""
    if not traffic.is_on_demand:
        return row
    ratio = traffic.down_mbps / BUILT_IN[traffic.like].down_mbps
    most_mbps = row.max_mbps and row.max_mbps * ratio
    return msgspec.structs.replace(row, q=row.q - row.p * math.log(ratio), max_mbps=most_mbps)
