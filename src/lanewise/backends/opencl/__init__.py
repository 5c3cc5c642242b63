"""Any vendor's OpenCL 1.2 device, through PyOpenCL."""
