"""One run: its spec, simulators, deciders, session and tables; users' own ns-3 scripts."""
