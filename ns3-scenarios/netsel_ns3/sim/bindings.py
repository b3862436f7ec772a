"""Loads the plugin and the parts of ns-3 that it needs.

`from ns import ns` parses every header of ns-3, and depends on the working directory.
"""

import cppyy
import libcppyy

from netsel_ns3.process.install import ns3_root, plugin_library, plugin_sources

_PLUGIN_HEADERS = (
    "model/attachment.h",
    "model/bare-path.h",
    "model/captures.h",
    "model/load-pauser.h",
    "model/loss-watchers.h",
    "model/*-sensor.h",
    "helper/*.h",
)


def load_module(library: str, *headers: str) -> None:
    """Load one ns-3 module, and declare these of its headers to Python."""
    cppyy.load_library(str(ns3_root() / "lib64" / f"libns3.44-{library}.so"))
    for header in headers:
        cppyy.include(f"ns3/{header}.h")


libcppyy.AddSmartPtrType("Ptr")
cppyy.add_include_path(str(ns3_root() / "include"))
load_module("core")
load_module("network")
cppyy.load_library(str(plugin_library()))
for _pattern in _PLUGIN_HEADERS:
    for _header in sorted(plugin_sources().glob(_pattern)):
        cppyy.include(str(_header))

ns = cppyy.gbl.ns3
plugin = cppyy.gbl.netsel
