"""The experiment of Martínez, Vidal and Cabrera-Bean (GLOBECOM 2023), section V."""
