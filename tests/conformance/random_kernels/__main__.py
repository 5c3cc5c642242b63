"""Check many seeds, and save a reduced kernel for each that fails."""

import argparse
import multiprocessing
import os
import signal
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from .oracle import serve
from .program import generate

PATIENCE = 300  # seconds; a child that is busy rather than stuck ends itself much sooner


class Judge:
    """Checks programs in a child process, so that a crash or a hang is one more kind of failure."""

    def __init__(self, device):
        self.device, self.child = device, None

    def failure(self, program):
        """The kind of failure and its message, or None."""
        if self.child is None:
            spawn = multiprocessing.get_context("spawn")
            self.pipe, far_end = spawn.Pipe()
            self.child = spawn.Process(target=serve, args=(far_end, self.device), daemon=True)
            self.child.start()
            far_end.close()
        self.pipe.send(program)
        try:
            if self.pipe.poll(PATIENCE):
                return self.pipe.recv()
            kind = "Hang"
        except (EOFError, ConnectionResetError):
            kind = "Crash"
        self.child.kill()
        self.child.join()
        status, self.child = self.child.exitcode, None
        return "Endless" if status == -signal.SIGPROF else kind, f"exit status {status}"


def reduce(body, still_fails):
    """Remove from `body`, in place, every statement that the failure does not need."""
    size = max(len(body) // 2, 1)
    while size:
        for start in reversed(range(0, len(body), size)):
            removed, body[start : start + size] = body[start : start + size], []
            if not still_fails():
                body[start:start] = removed
        size //= 2
    for statement in body:
        reduce_parts(statement, still_fails)


def reduce_parts(statement, still_fails):
    for part in reversed(statement):
        if isinstance(part, list):
            reduce(part, still_fails)


def investigate(seed, judge, options):
    """Whether the seed fails."""
    program = generate(seed)
    if not (failure := judge.failure(program)):
        return False
    kind = failure[0]
    if options.reduce and kind not in ("Hang", "Endless"):
        reduce_parts(program.body[0], lambda: (judge.failure(program) or [None])[0] == kind)
        failure = judge.failure(program) or failure
    path = options.save / f"seed_{seed}.cu"
    path.write_text(program.source())
    print(f"{path}: {kind}: {failure[1]}", flush=True)
    return True


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000)
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--save", type=Path, default=Path(), help="the folder for failures")
    parser.add_argument("--reduce", action=argparse.BooleanOptionalAction, default=True)
    options = parser.parse_args()

    seeds, judge = range(options.start, options.start + options.count), Judge(options.device)
    with TemporaryDirectory() as cache:
        os.environ["LANEWISE_CACHE_DIR"] = os.environ["ZIG_LOCAL_CACHE_DIR"] = cache
        failures = sum(investigate(seed, judge, options) for seed in seeds)
    print(f"{failures} of {len(seeds)} kernels failed")
    sys.exit(bool(failures))


if __name__ == "__main__":
    main()
