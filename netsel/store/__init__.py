"""Result folders, the cache of runs, and its keys."""
