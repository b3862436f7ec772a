"""The shipped policies, one algorithm a file."""
