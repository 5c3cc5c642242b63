"""Jupyter and IPython: the `%%cuda` and `%%opencl` cells, and how errors are shown."""
