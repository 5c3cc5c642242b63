"""Give this Python environment an OpenCL driver: conda-forge's PoCL, which runs on the CPU.

PyPI's build of PoCL is too old to compile anything on recent processors, such as AMD's Zen 5.
"""

import asyncio
import importlib.util
import sys
from pathlib import Path

import rattler


async def install(prefix: Path) -> None:
    # PoCL links each kernel with `ld`, which a machine without a compiler lacks.
    wanted = ["pocl-cpu 7.1.*", f"ld_impl_{rattler.Subdir.current()}"]
    system = rattler.VirtualPackage.detect()
    packages = await rattler.solve(["conda-forge"], wanted, virtual_packages=system)
    await rattler.install(packages, prefix, show_progress=sys.stderr.isatty())


def main() -> None:
    if sys.platform != "linux":
        return  # macOS has a driver built in, and on Windows the GPU's driver brings one.
    pyopencl = importlib.util.find_spec("pyopencl")
    if pyopencl is None or pyopencl.origin is None:
        sys.exit("Install PyOpenCL first: pip install pyopencl")
    prefix = Path(sys.prefix) / "pocl"
    listing = prefix / "etc/OpenCL/vendors/pocl.icd"
    if not listing.exists():
        asyncio.run(install(prefix))
    # The loader in PyOpenCL's wheel looks in this folder as well as in the system's.
    drivers = Path(pyopencl.origin).with_name(".libs")
    drivers.mkdir(exist_ok=True)
    (drivers / listing.name).write_text(listing.read_text())


if __name__ == "__main__":
    main()
