"""Starts, forks and ends simulator processes."""
