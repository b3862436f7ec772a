"""The realism study: its levels, scores and verdict."""
