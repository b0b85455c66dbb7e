"""The LGLVM, and the two published methods: CSPS and EPS."""
