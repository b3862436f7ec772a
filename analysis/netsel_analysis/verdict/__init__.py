"""From a study's scores to intervals, findings and rankings."""
