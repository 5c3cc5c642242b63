"""Whole-array work built on Python kernels: `vectorize`, `reduce` and the arrays' operators."""
