"""Ordinary kernels from many fields, held out: the compiler is never tuned on them."""
