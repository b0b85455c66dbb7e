"""Graphs and tables in the formats of other tools. A name stays text in each of them."""
