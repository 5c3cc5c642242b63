"""Ordinary kernels from many fields: the first of three batches."""
