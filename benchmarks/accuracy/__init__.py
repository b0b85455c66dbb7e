"""How often each method is right: `python -m benchmarks.accuracy`."""
