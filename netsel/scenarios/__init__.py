"""Finds, loads and draws a scenario."""
