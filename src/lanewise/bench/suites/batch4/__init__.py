"""Ordinary kernels from many fields."""
