"""Mean opinion scores from a flow's KPIs: equations 4 and 5 of Martínez et al. (2023).

QoS = b·exp(c·delay_s) + g/(loss_rate + h) + p·ln(throughput_mbps) + q
MOS = alpha·exp(−beta·QoS) + gamma, kept within 1..5 and rounded
"""

import csv
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import msgspec
import numpy as np
from numpy.typing import ArrayLike, NDArray

from netsel_agent.kpi_arrays import checked_kpis
from netsel_bridge.errors import InputError, unknown_name
from netsel_bridge.ranges import BEST_MOS, MAX_KPI, WORST_MOS

COEFFICIENTS = ("b", "c", "g", "h", "p", "q", "alpha", "beta", "gamma")
DEFAULT_TABLE_PATH = Path(__file__).with_name("mos_table.csv")
MAX_COEFFICIENT = 1e9
MAX_ROWS = 1000

# With these two bounds and MAX_COEFFICIENT, no step of the formula can overflow.
_MAX_EXPONENT = 300.0
_LEAST_THROUGHPUT_MBPS = 1e-300
_NUMBER = (float, int)


def unrounded_mos(curve: Any, throughput_mbps: Any, delay_s: Any, loss_rate: Any) -> Any:
    """The formula, for scalars or arrays. It checks nothing, and numba can compile it."""
    b, c, g, h, p, q, alpha, beta, gamma, max_mbps = curve
    qos = (
        b * np.exp(np.minimum(c * delay_s, _MAX_EXPONENT))
        + g / (loss_rate + h)
        + p * np.log(np.minimum(throughput_mbps, max_mbps) + _LEAST_THROUGHPUT_MBPS)
        + q
    )
    score = alpha * np.exp(np.minimum(-beta * qos, _MAX_EXPONENT)) + gamma
    return np.minimum(np.maximum(score, WORST_MOS), BEST_MOS)


def round_mos(unrounded: Any) -> Any:
    """Round halves up, where `np.round` would send both 3.5 and 4.5 to 4."""
    return np.floor(unrounded + 0.5)


class MosRow(msgspec.Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """The coefficients of one traffic type on one technology ("" for any).

    Throughput beyond `max_mbps` adds nothing. The formula itself never levels off.
    """

    traffic_type: str
    technology: str
    b: float
    c: float
    g: float
    h: float
    p: float
    q: float
    alpha: float
    beta: float
    gamma: float
    max_mbps: float | None = None

    def __post_init__(self) -> None:
        if not self.traffic_type:
            raise InputError("the traffic type has no name")
        if fault := self._fault():
            raise InputError(f"{self.traffic_type!r}: {fault}")

    def _fault(self) -> str | None:
        for name, value in zip(COEFFICIENTS, self.coefficients, strict=True):
            if not abs(value) <= MAX_COEFFICIENT:
                return f"{name} must be a number within ±{MAX_COEFFICIENT:g}, not {value}"
        if self.max_mbps is not None and not 0 < self.max_mbps <= MAX_KPI:
            return f"max_mbps must be above 0 or left empty, not {self.max_mbps}"
        if -1 - 1 / MAX_COEFFICIENT < self.h < 1 / MAX_COEFFICIENT:
            return f"h must be above 0 or below -1, not {self.h}, or g/(loss + h) has a pole"
        rise_with_qos = -self.alpha * self.beta
        if rise_with_qos == 0:
            return "alpha and beta must not be 0, or the MOS ignores every KPI"
        if rise_with_qos * self.b * self.c > 0:
            return "the MOS would rise with delay: alpha·beta·b·c must not be negative"
        if rise_with_qos * self.g < 0:
            return "the MOS would rise with loss: alpha·beta·g must not be positive"
        if rise_with_qos * self.p < 0:
            return "the MOS would fall with throughput: alpha·beta·p must not be positive"
        return None

    @property
    def coefficients(self) -> tuple[float, ...]:
        """The nine coefficients, in the order of `COEFFICIENTS`."""
        return msgspec.structs.astuple(self)[2:-1]

    @property
    def curve(self) -> tuple[float, ...]:
        """What `unrounded_mos` takes."""
        return (*self.coefficients, self.max_mbps or MAX_KPI)


class MosTable(msgspec.Struct, frozen=True, dict=True, forbid_unknown_fields=True):
    """MOS curves by traffic type. A row for a technology wins over the row for any."""

    rows: tuple[MosRow, ...]
    rounded: bool = True

    def __post_init__(self) -> None:
        if not 0 < len(self.rows) <= MAX_ROWS:
            raise InputError(f"a MOS table needs 1 to {MAX_ROWS} rows, not {len(self.rows)}")
        seen = set()
        for row in self.rows:
            key = (row.traffic_type, row.technology.lower())
            if key in seen:
                raise InputError(f"two rows for {key[0]!r} on {key[1] or 'any technology'}")
            seen.add(key)

    @cached_property
    def _curves(self) -> dict[str, dict[str, tuple[float, ...]]]:
        curves: dict[str, dict[str, tuple[float, ...]]] = {}
        for row in self.rows:
            curves.setdefault(row.traffic_type, {})[row.technology.lower()] = row.curve
        return curves

    def _curves_of(self, traffic_type: str) -> dict[str, tuple[float, ...]]:
        if traffic_type not in self._curves:
            raise unknown_name("traffic type", traffic_type, self._curves)
        return self._curves[traffic_type]

    def curve(self, traffic_type: str, technology: str) -> tuple[float, ...]:
        """What `unrounded_mos` takes."""
        curves = self._curves_of(traffic_type)
        curve = curves.get(technology.lower()) or curves.get("")
        if curve is None:
            raise InputError(
                f"the MOS table has {traffic_type!r} only for {', '.join(curves)}, "
                f"not for {technology or 'any technology'}; add a row with no technology"
            )
        return curve

    @property
    def traffic_types(self) -> tuple[str, ...]:
        """The traffic types, in the order of their first rows."""
        return tuple(self._curves)

    def coefficients(self, traffic_type: str, technology: str = "") -> NDArray[np.float64]:
        """The nine coefficients, in the order of `COEFFICIENTS`."""
        return np.array(self.curve(traffic_type, technology)[:-1], dtype=np.float64)

    def is_thin(self, traffic_type: str) -> bool:
        """Whether the type's MOS ignores throughput. In the shipped table, `THIN_TYPES` do."""
        p = COEFFICIENTS.index("p")
        return all(curve[p] == 0 for curve in self._curves_of(traffic_type).values())

    def unrounded(
        self,
        traffic_type: str,
        throughput_mbps: ArrayLike,
        delay_s: ArrayLike | None,
        loss_rate: ArrayLike,
        technology: str = "",
    ) -> Any:
        """The MOS within 1..5 before rounding: a float for scalars, otherwise an array."""
        curve = self.curve(traffic_type, technology)
        if (
            isinstance(throughput_mbps, _NUMBER)
            and isinstance(delay_s, _NUMBER)
            and isinstance(loss_rate, _NUMBER)
            and 0 <= throughput_mbps <= MAX_KPI
            and 0 <= delay_s <= MAX_KPI
            and 0 <= loss_rate <= 1
        ):
            return float(unrounded_mos(curve, throughput_mbps, delay_s, loss_rate))
        throughput, delay, loss = checked_kpis(throughput_mbps, delay_s, loss_rate)
        scores = np.where(np.isnan(delay), WORST_MOS, unrounded_mos(curve, throughput, delay, loss))
        return scores if scores.ndim else float(scores)

    def score(
        self,
        traffic_type: str,
        throughput_mbps: ArrayLike,
        delay_s: ArrayLike | None,
        loss_rate: ArrayLike,
        technology: str = "",
    ) -> Any:
        """The MOS, rounded if this table rounds."""
        score = self.unrounded(traffic_type, throughput_mbps, delay_s, loss_rate, technology)
        return _rounded(score) if self.rounded else score


def _rounded(score: Any) -> Any:
    return float(round_mos(score)) if isinstance(score, float) else round_mos(score)


@cache
def default_table() -> MosTable:
    """netsel's own calibration of the 11 traffic types."""
    cells = csv.DictReader(DEFAULT_TABLE_PATH.read_text("utf-8").splitlines())
    rows = [row | {"max_mbps": row["max_mbps"] or None} for row in cells]
    return msgspec.convert({"rows": rows}, MosTable, strict=False)


def mos(
    traffic_type: str,
    *,
    throughput_mbps: ArrayLike,
    delay_s: ArrayLike | None,
    loss_rate: ArrayLike,
    technology: str = "",
    table: MosTable | None = None,
    rounded: bool | None = None,
) -> Any:
    """Score one flow, or arrays of flows, of a traffic type.

    `delay_s` is one way. None or NaN with `loss_rate` 1 is a flow that delivered nothing: MOS 1.
    `rounded` overrides the table's setting.

    >>> mos("voice-call", throughput_mbps=0.01, delay_s=0.04, loss_rate=0.0)
    4.0
    """
    table = table or default_table()
    score = table.unrounded(traffic_type, throughput_mbps, delay_s, loss_rate, technology)
    return _rounded(score) if (table.rounded if rounded is None else rounded) else score
