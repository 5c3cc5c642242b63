"""Seeing what kernels compute: pictures of arrays, live windows, and buffers shared with OpenGL."""
