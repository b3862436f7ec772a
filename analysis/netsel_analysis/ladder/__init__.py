"""The levels of a study, and playing policies on them."""
