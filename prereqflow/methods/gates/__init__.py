"""The gate test: whether a skill is rarely had without another."""
