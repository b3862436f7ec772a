"""Reads and runs users' Python files, with the modules that they import."""
