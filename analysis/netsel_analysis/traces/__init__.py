"""Reads and draws measured traces."""
