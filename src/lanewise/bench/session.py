"""Run the contenders kernel by kernel, so that a slow spell of the machine meets them all alike."""

import pickle
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lanewise.bench.contenders import Contender
from lanewise.bench.results import Results, Row
from lanewise.bench.suites import Benchmark
from lanewise.bench.timing import Timing, time_kernel, time_launch
from lanewise.bench.worker import Worker, WorkerError


def measure(
    benchmarks: Sequence[Benchmark],
    ours: Sequence[Contender],
    peers: Sequence[Contender],
    python_peers: Sequence[Contender] = (),
    *,
    scale: int,
    seconds: float,
    announce: Callable[[Benchmark], object],
) -> Results:
    """Verify and time every kernel on every contender. A failure is recorded in its row."""
    results = Results(
        [c.name for c in ours], [c.name for c in peers], [c.name for c in python_peers]
    )
    with ExitStack() as stack:
        case_file = Path(stack.enter_context(TemporaryDirectory()), "case")
        workers = [
            (c, stack.enter_context(closing(Worker(c.environment))))
            for c in (*ours, *peers, *python_peers)
        ]
        for contender, worker in workers:
            with suppress(WorkerError):  # a broken contender says why in every row
                results.versions[contender.name] = worker.call(contender.describe)

        for benchmark in benchmarks:
            announce(benchmark)
            case_file.write_bytes(pickle.dumps(benchmark.case(scale), pickle.HIGHEST_PROTOCOL))
            row = Row(benchmark.suite, benchmark.name)
            results.rows.append(row)
            for contender, worker in workers:
                try:
                    if timing := worker.call(_time_saved, contender, benchmark, case_file, seconds):
                        row.run[contender.name] = timing.run
                        row.compile[contender.name] = timing.compile
                except WorkerError as error:
                    row.errors[contender.name] = str(error)

        for contender, worker in workers:  # last, so that vector_add's row has a cold compile
            with suppress(WorkerError):
                if latency := worker.call(time_launch, contender):
                    results.launch[contender.name] = latency
    return results


def _time_saved(
    contender: Contender, benchmark: Benchmark, case_file: Path, seconds: float
) -> Timing | None:
    with case_file.open("rb") as file:
        case = pickle.load(file)
    return time_kernel(contender, benchmark, case, seconds)
