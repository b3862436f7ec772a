"""netsel."""
