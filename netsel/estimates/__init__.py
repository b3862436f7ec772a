"""The CPU time that a job will take, from timing small parts of it on this machine."""
