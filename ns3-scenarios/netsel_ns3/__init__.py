"""Scenario records, and the code that builds and runs them in ns-3."""
