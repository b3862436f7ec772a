"""Run many tasks, here or on a Dask cluster, and keep each result so that none runs twice."""

from netsel.campaign.run import locked, run_campaign
from netsel.campaign.task import Failure, Task

__all__ = ["Failure", "Task", "locked", "run_campaign"]
