"""Set up Lanewise in this checkout's .venv, with only Python and pip, and then run something.

python3 scripts/bootstrap.py test [PYTEST ARGUMENTS]    the tests
python3 scripts/bootstrap.py demo                       or any other `lanewise` command
"""

import importlib.util
import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / ".venv"
PYTHON = HOME / ("Scripts/python.exe" if os.name == "nt" else "bin/python")


def install(extras: str) -> None:
    """Install the package with these extras, unless that was done for this pyproject.toml."""
    stamp, project = HOME / f"installed-{extras}", (ROOT / "pyproject.toml").read_bytes()
    if stamp.exists() and stamp.read_bytes() == project:
        return
    print(f"Installing into {HOME} ...", flush=True)
    if not PYTHON.exists():
        venv.create(HOME, symlinks=os.name != "nt")
    # Debian's Python cannot put pip in an environment, but any recent pip can work from outside.
    if importlib.util.find_spec("pip"):
        pip = [sys.executable, "-m", "pip", "--python", str(PYTHON)]
    else:
        subprocess.run([PYTHON, "-m", "ensurepip"], check=True)
        pip = [str(PYTHON), "-m", "pip"]
    wanted = f"{ROOT}[{extras}]" if extras else str(ROOT)
    subprocess.run([*pip, "install", "-q", "--disable-pip-version-check", "-e", wanted], check=True)
    if extras == "dev" and subprocess.call([PYTHON, ROOT / "scripts/install_pocl.py"]):
        print("PoCL could not be installed, so the tests on `opencl` may be skipped.", flush=True)
    stamp.write_bytes(project)


def main(arguments: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 - this is what tells the user
        sys.exit("Lanewise needs Python 3.11 or later.")
    if not arguments:
        sys.exit(__doc__)
    if arguments[0] == "test":
        install("dev")
        return subprocess.call([PYTHON, "-m", "pytest", *arguments[1:]], cwd=ROOT)
    install("cuda" if shutil.which("nvidia-smi") else "")
    return subprocess.call([PYTHON, "-m", "lanewise", *arguments])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except subprocess.CalledProcessError as failure:
        sys.exit(f"Setting up failed with status {failure.returncode}; the cause is above.")
