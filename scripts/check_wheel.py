"""Build the sdist, and the wheel from it, and use that wheel as a new user would.

It runs in a clean environment outside the checkout, with no compiler on the PATH.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PROGRAM = """
#include <stdio.h>
__global__ void greet() { printf("thread %d\\n", threadIdx.x); }
int main() { greet<<<1, 2>>>(); return cudaDeviceSynchronize(); }
"""


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        build = [sys.executable, "-m", "build", "--quiet", "--outdir", home, ROOT]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        [wheel] = home.glob("*.whl")
        venv.create(home / "env", symlinks=True)
        tools = home / "env/bin"
        pip = [sys.executable, "-m", "pip", "--python", tools / "python"]
        subprocess.run([*pip, "install", "-q", "--no-compile", wheel], check=True)

        def lanewise(*arguments: str) -> str:
            bare = os.environ | {"PATH": str(tools), "PYTHONPATH": "", "LANEWISE_DEVICE": "cpu"}
            return subprocess.check_output(["lanewise", *arguments], cwd=home, env=bare, text=True)

        print(lanewise("demo"), end="")
        (home / "greet.cu").write_text(PROGRAM)
        if (printed := lanewise("run", "greet.cu")) != "thread 0\nthread 1\n":
            sys.exit(f"greet.cu printed {printed!r}")
        print(f"{wheel.name} works.")


if __name__ == "__main__":
    main()
