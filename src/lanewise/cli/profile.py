"""`lanewise profile`: run a program or a script, and show what each line would cost a GPU."""

import sys
from typing import NoReturn

from lanewise.cli import watched

USAGE = f"""\
Usage: lanewise profile FILE... [OPTION...] [-- ARGUMENT...]
       lanewise profile SCRIPT.py [ARGUMENT...]

Run a CUDA or OpenCL program, or a Python script, on the CPU. Show, for each line of its kernels,
the memory sectors and bank conflicts that a GPU would pay for, and the share of active lanes.

{watched.OPTIONS}"""


def main(arguments: list[str]) -> NoReturn:
    command = watched.parse(arguments, USAGE)
    from lanewise.checker import report
    from lanewise.checker.profile import Profile

    profile = Profile()

    def observe(saver: watched.Saver) -> None:
        from lanewise.programs.checking import SessionObserver

        SessionObserver(profile, saver.now).install()

    kernels, status = watched.run(command, profile, lambda: profile.kernels, observe)
    if kernels is not None:
        record = report.profile_as_json(kernels) | {"status": status}
        watched.publish(command, report.format_profile(kernels), record)
    sys.exit(status)
