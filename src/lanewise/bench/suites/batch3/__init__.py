"""Ordinary kernels from many fields: the third batch, which the compiler was never tuned on."""
