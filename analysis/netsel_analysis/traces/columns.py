"""What a trace's column holds, read from its name: `[series] KPI unit`."""

import re
from typing import NamedTuple

from netsel_analysis.models.families import KPIS
from netsel_analysis.traces.csv_file import column_key

_GAP = r"[\W_]*"
_FILLER = (
    rf"(?:(?:mean|avg|average|one{_GAP}way|packet|pkt|dl|downlink|download|down"
    rf"|e2e|end{_GAP}to{_GAP}end){_GAP})*"
)
_ROUND_TRIP = rf"(?:round{_GAP}trip|rtt|ping)"
_NAME = re.compile(
    rf"(?:(?P<series>.+?)[\W_]+)??{_GAP}{_FILLER}(?:"
    rf"(?P<throughput_mbps>throughput|goodput|(?:bit|data){_GAP}rate)"
    rf"|(?P<loss_rate>(?P<echoed>{_ROUND_TRIP}{_GAP}{_FILLER})?(?:loss|lost(?={_GAP}percent)))"
    rf"|(?P<round_trip>{_ROUND_TRIP}(?:{_GAP}(?:time|delay|latency|rtt))?)"
    rf"|(?P<delay_s>delay|latency|owd)"
    rf"){_GAP}{_FILLER}(?:in[ _])?(?P<unit>.*)",
    re.IGNORECASE,
)
# Speed tests and iperf have other words for throughput, or give only its unit.
_LOOSE_THROUGHPUT = re.compile(
    rf"(?:(?:(?P<series>.+?)[\W_]+)??{_FILLER}(?:bandwidth|download|downlink|dl)|{_FILLER})"
    rf"{_GAP}(?:speed|rate)?{_GAP}(?:in[ _])?"
    rf"(?P<unit>[kmg]?b(?:its?|ytes?)?(?:p|[\W_]+|{_GAP}per{_GAP})s.*)",
    re.IGNORECASE,
)
# Before a KPI, these words name the other direction or a statistic, not a network.
_NOT_A_NETWORK = re.compile(
    r"ul|up|uplink|upload|min|minimum|max|maximum|peak|median|std|stdev|stddev|sd|mdev|var|p\d\d+"
)
_LONGEST_NAME = 100

_MBPS = {"": 1e-6, "k": 1e-3, "m": 1.0, "g": 1e3}
_RATE_UNIT = re.compile(r"([kmg]?)(b|bits?|bytes?)(?:p|per)?(?:s|sec|second)")
SECONDS = (
    dict.fromkeys(("s", "sec", "secs", "seconds"), 1.0)
    | dict.fromkeys(("ms", "msec", "milliseconds"), 1e-3)
    | dict.fromkeys(("us", "µs", "μs", "usec", "microseconds"), 1e-6)
    | {"ns": 1e-9}
)
_SCALES = {
    "delay_s": SECONDS,
    "loss_rate": dict.fromkeys(("rate", "ratio", "fraction", "share", "probability"), 1.0)
    | {noun + unit: 0.01 for noun in ("", "rate", "ratio") for unit in ("percent", "pct")},
}


class KpiColumn(NamedTuple):
    """A column that names a KPI. `scale` converts to the KPI's unit; None if `unit` is unknown."""

    series: str
    kpi: str
    unit: str
    scale: float | None
    round_trip: bool
    loosely_named: bool = False

    @property
    def is_readable(self) -> bool:
        """False for an unknown unit, and for a column such as `ul_bitrate_bps` or `max_rtt_ms`."""
        words = re.split(r"[\W_]+", self.series.lower())
        return self.scale is not None and not any(map(_NOT_A_NETWORK.fullmatch, words))

    def factor(self, unit: str) -> float | None:
        """What converts a cell with a unit of its own, such as `1.2 s`, to the column's unit."""
        scale = _scale(self.kpi, unit.replace("%", "percent"))
        return scale / self.scale if scale and self.scale else None


def kpi_column(name: str) -> KpiColumn | None:
    """Understand names such as `delay_ms`, `RTT [ms]` and `WiFi bit rate (Mbps)`."""
    if len(name) > _LONGEST_NAME:
        return None
    match = _NAME.fullmatch(name.replace("%", " percent"))
    if match is None:
        match = _LOOSE_THROUGHPUT.fullmatch(name)
        if match and (scale := _scale("throughput_mbps", match["unit"])):
            unit = column_key(match["unit"])
            return KpiColumn(match["series"] or "", "throughput_mbps", unit, scale, False, True)
        return None
    kpi = next((kpi for kpi in KPIS if match[kpi]), "delay_s")
    unit, scale = column_key(match["unit"]), _scale(kpi, match["unit"])
    round_trip = bool(match["round_trip"] or match["echoed"])
    return KpiColumn(match["series"] or "", kpi, unit, scale, round_trip)


def _scale(kpi: str, unit: str) -> float | None:
    if kpi in _SCALES:
        return _SCALES[kpi].get(column_key(unit))
    match = _RATE_UNIT.fullmatch(column_key(unit))
    if match is None:
        return None
    prefix, quantity = match.groups()
    if quantity == "b" and "B/S" in unit:
        return None  # in capitals, bits and bytes look alike
    in_bytes = quantity.startswith("byte") or (quantity == "b" and re.search("B(/s|ps)", unit))
    return _MBPS[prefix] * (8 if in_bytes else 1)
