"""The `cuda` device: NVIDIA GPUs, through the driver API and NVRTC."""

INSTALL_HINT = "install Lanewise with its [cuda] extra: `pip install '.[cuda]'` in its folder"
