"""Random kernels that are free of races and undefined behaviour, and an oracle for them.

To run many seeds, and get a reduced kernel for each failure, from the folder `tests`:

    python -m conformance.random_kernels --count 10000
"""
