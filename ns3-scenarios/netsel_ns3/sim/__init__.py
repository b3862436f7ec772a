"""Runs inside a simulator process. Importing any module here loads ns-3."""
