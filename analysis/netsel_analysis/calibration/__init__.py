"""Makes the default MOS table."""
