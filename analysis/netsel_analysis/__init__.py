"""Synthetic models, fitting, replay, statistics, plots and the report."""
