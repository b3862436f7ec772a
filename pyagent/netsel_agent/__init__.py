"""The MOS model and the network-selection policies."""
