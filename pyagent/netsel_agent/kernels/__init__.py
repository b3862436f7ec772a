"""The learning policies, each one numba kernel."""
