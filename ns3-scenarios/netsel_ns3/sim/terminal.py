"""The plugin's one entry, for shipped scenarios and users' own scripts alike."""

import ipaddress
import math
from collections.abc import Sequence
from typing import Any

from netsel_bridge.errors import InputError, NetselError
from netsel_bridge.messages import Report
from netsel_ns3.scenario.access import Access
from netsel_ns3.sim.bindings import plugin

# The nodes call back into each of them for as long as they exist, even into a refused one.
_ATTACHMENTS: list[Any] = []
_SETTLE_STEP_US = 25_000


def new_attachment(terminal: Any, server: Any, networks: Sequence[Access]) -> Any:
    attachment = plugin.Attachment(terminal, server)
    _ATTACHMENTS.append(attachment)
    for access in networks:
        addresses = (access.address, access.server_address, access.gateway)
        problem = str(attachment.AddNetwork(*map(_dotted, addresses)))
        if problem:
            raise InputError(f"network {access.name!r}: {problem}")
    return attachment


def take_report(attachment: Any, flow: int, network: int, finish_us: int) -> Report:
    result = attachment.TakeResult(flow)
    if result.packetsMisrouted:
        raise NetselError(
            f"flow {flow}: {result.packetsMisrouted} packets crossed another of the terminal's "
            "devices than the chosen one; route each of its addresses through its own network"
        )
    return Report(
        flow,
        network,
        finish_us / 1e6,
        result.offeredMbps,
        result.throughputMbps,
        _measured(result.delayS),
        _measured(result.jitterS),
        result.lossRate,
        duration_s=result.durationS,
        delay_p95_s=_measured(result.delayP95S),
        late_share=result.lateShare,
        late_packet_share=result.latePacketShare,
        completion_s=_measured(result.completionS),
        stall_s=_measured(result.stallS),
        data_mb=result.dataMb,
    )


def run_until(time_us: int) -> None:
    if not plugin.RunUntil(time_us):
        raise NetselError(
            f"the simulation cannot run to {time_us / 1e6:g} s: the script stops it sooner, "
            "or has run past that time"
        )


def run_until_settled(flows: Sequence[tuple[Any, int]], now_us: int, finish_us: int) -> int:
    """Stop once these attachments' flows have their final results, and return the time."""
    while now_us < finish_us and not all(attachment.IsSettled(id) for attachment, id in flows):
        run_until(now_us := min(now_us + _SETTLE_STEP_US, finish_us))
    return now_us


def _measured(value: float) -> float | None:
    return None if math.isnan(value) else value


def _dotted(address: Any) -> str:
    if address is None:
        return ""
    try:
        return str(ipaddress.IPv4Address(address if isinstance(address, str) else address.Get()))
    except (ValueError, AttributeError):
        raise InputError(f"{address!r} is not an IPv4 address") from None
