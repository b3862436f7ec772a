"""The scenario records, and the world that they imply. Nothing here loads ns-3."""
