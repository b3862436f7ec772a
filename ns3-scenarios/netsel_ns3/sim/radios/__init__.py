"""Builds networks in ns-3, one module for each kind."""

from netsel_ns3.sim.radios.base import Radio
from netsel_ns3.sim.radios.lte import LteRadio
from netsel_ns3.sim.radios.wifi import WifiRadio

RADIOS: dict[str, type[Radio]] = {"lte": LteRadio, "wifi": WifiRadio}  # By the record's tag.
