"""`lanewise check`: run a program or a script, and report what is wrong with its kernels."""

import sys
from typing import NoReturn

from lanewise.cli import watched

USAGE = f"""\
Usage: lanewise check FILE... [OPTION...] [-- ARGUMENT...]
       lanewise check SCRIPT.py [ARGUMENT...]

Run a CUDA or OpenCL program, or a Python script, on the CPU. Report races, bad accesses, reads of
unwritten memory, and misused barriers and masks. The status is 1 if there are any.

{watched.OPTIONS}"""


def main(arguments: list[str]) -> NoReturn:
    command = watched.parse(arguments, USAGE)
    from lanewise.checker import report
    from lanewise.checker.check import Check

    check = Check()

    def observe(saver: watched.Saver) -> None:
        from lanewise.programs.checking import CheckObserver

        CheckObserver(check, saver.now).install()

    found, status = watched.run(
        command, check, lambda: (check.findings, len(check.silenced), check.launches), observe
    )
    if found is None:  # it did not get as far as running
        sys.exit(status)
    record = report.check_as_json(*found) | {"status": status}
    ending = f", but the program ended with status {status}" * bool(status and not record["errors"])
    watched.publish(command, report.format_check(*found) + ending, record)
    sys.exit(1 if record["errors"] else status)
