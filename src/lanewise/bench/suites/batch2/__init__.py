"""Ordinary kernels from many fields: the second of three batches."""
