"""The records of networks, one module for each kind. docs/scenarios.md explains each field."""

from netsel_ns3.scenario.networks.lte import Lte
from netsel_ns3.scenario.networks.wifi import Wifi

AnyNetwork = Lte | Wifi
