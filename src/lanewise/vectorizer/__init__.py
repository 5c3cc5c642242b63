"""Turns a kernel's LLVM IR into code that runs many GPU threads at once on a CPU's SIMD lanes.

`pipeline.py` lists the passes in order; `ops.py` defines the operations that they share.
"""
