"""The `cpu` device: kernels vectorized across SIMD lanes, on every core."""
