"""Describes packet-level KPIs beside the synthetic ones."""
