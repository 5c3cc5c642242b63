"""What `lanewise bench` measures: suites of verified kernels, on Lanewise and on its peers."""
