"""Commands made of many runs: the study, the sweep and the paper's experiment."""
