"""Finds kernels' faults and slow accesses, by running instrumented code on the cpu device."""
