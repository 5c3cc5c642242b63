"""Python kernels at run time: the `jit` decorator, launching, and `forall`."""
