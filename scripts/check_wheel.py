"""Install Lanewise as a new user would, and run the demo and a whole program.

python scripts/check_wheel.py [wheel] [sdist] [git]    default: the wheel, built from the sdist

Each goes into a clean environment outside the checkout, with no compiler on the PATH.
"""

import os
import shutil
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


def check(package: str | Path, home: Path) -> None:
    venv.create(home / "env", symlinks=True)
    tools = home / "env/bin"
    (tools / "git").symlink_to(shutil.which("git") or "git")  # which pip needs for a git URL
    bare = os.environ | {"PATH": str(tools), "PYTHONPATH": "", "LANEWISE_DEVICE": "cpu"}
    bare["LANEWISE_CACHE_DIR"] = str(home / "cache")
    pip = [sys.executable, "-m", "pip", "--python", tools / "python"]
    subprocess.run([*pip, "install", "-q", "--no-compile", package], env=bare, check=True)

    def lanewise(*arguments: str) -> str:
        return subprocess.check_output(["lanewise", *arguments], cwd=home, env=bare, text=True)

    print(lanewise("demo"), end="")
    (home / "greet.cu").write_text(PROGRAM)
    for command in ("run", "check"):
        if (printed := lanewise(command, "greet.cu")) != "thread 0\nthread 1\n":
            sys.exit(f"`lanewise {command} greet.cu` printed {printed!r}")
    if (printed := lanewise("devices")).count("pip install") < 2:
        sys.exit(f"`lanewise devices` does not say how to get the other devices:\n{printed}")


def main(kinds: list[str]) -> None:
    if not set(kinds) <= {"wheel", "sdist", "git"}:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch)
        build = [sys.executable, "-m", "build", "--outdir", home, ROOT]
        subprocess.run(build, check=True, stdout=subprocess.DEVNULL)
        [wheel], [sdist] = home.glob("*.whl"), home.glob("*.tar.gz")
        packages = {"wheel": wheel, "sdist": sdist, "git": f"git+{ROOT.as_uri()}"}
        for kind in kinds:
            check(packages[kind], home / kind)
            print(f"The {kind} install works.", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["wheel"])
