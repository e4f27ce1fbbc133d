"""Benchmarks of the collection and its peers on the sandbox. See `python -m tests.benchmarks --help`."""
