"""Twelve kernels of the kind that GPU courses begin with."""
