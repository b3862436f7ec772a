from netsel_bridge.errors import InputError as InputError
from netsel_bridge.errors import NetselError as NetselError
from netsel_bridge.traffic_types import THIN_TYPES as THIN_TYPES
from netsel_bridge.traffic_types import TRAFFIC_TYPES as TRAFFIC_TYPES
