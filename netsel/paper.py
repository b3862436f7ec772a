"""The paper's experiment as a function."""

from netsel.experiments.paper import run_paper

__all__ = ["run_paper"]
