"""The simulations behind `netsel validate`."""
