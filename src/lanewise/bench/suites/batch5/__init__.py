"""Ordinary kernels from many fields, the newest batch."""
