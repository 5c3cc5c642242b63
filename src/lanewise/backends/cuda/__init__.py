"""The `cuda` device: NVIDIA GPUs, through the driver API and NVRTC."""
