"""Benchmarks. Each runs its peer in the same run, on loopback, with a fake Claude."""
