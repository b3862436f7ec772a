"""What all compiled policies share."""
