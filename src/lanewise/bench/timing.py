"""Verify and time one contender, in this process. Every time is in seconds."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter

from lanewise.bench.case import Case
from lanewise.bench.contenders import Contender, Job
from lanewise.bench.suites import Benchmark, select

MIN_SAMPLES = 2
MIN_SAMPLE_SECONDS = 0.002  # shorter kernels are launched several times a sample


@dataclass(frozen=True)
class Timing:
    run: float
    compile: float


def time_kernel(
    contender: Contender, benchmark: Benchmark, case: Case, seconds: float
) -> Timing | None:
    """The first variant's compile and the fastest variant's best run, or None if there is none."""
    cold = _time_first_result(contender, benchmark)
    if cold is None:
        return None
    return Timing(
        min(_time_job(job, case, seconds) for job in contender.jobs(benchmark, case)), cold
    )


def time_launch(contender: Contender) -> float | None:
    """The median time to launch a tiny kernel and wait for it."""
    [benchmark] = select(["vector_add"])
    for job in contender.jobs(benchmark, benchmark.case(0)):
        launch = job.build()
        return median(_sample(launch, job.wait) for _ in range(5000))
    return None


def _time_first_result(contender: Contender, benchmark: Benchmark) -> float | None:
    """Most compilers finish their work at the first launch, so a tiny one is included."""
    for job in contender.jobs(benchmark, benchmark.case(0)):
        job.wait()
        start = perf_counter()
        _sample(job.build(), job.wait)
        return perf_counter() - start
    return None


def _time_job(job: Job, case: Case, seconds: float) -> float:
    launch = job.build()
    _sample(launch, job.wait)
    best = _sample(launch, job.wait)
    # Counting in best times leaves out the pauses in which a hot kernel is compiled again.
    samples = launched = 0
    while samples < MIN_SAMPLES or launched * best < seconds:
        launches = max(1, round(MIN_SAMPLE_SECONDS / best))
        best = min(best, _sample(launch, job.wait, launches))
        samples, launched = samples + 1, launched + launches

    # What is verified is the code that ran last, on the arguments as they were at first.
    for position in case.expected:
        job.write(job.args[position], case.args[position])
    _sample(launch, job.wait)
    case.check([job.read(arg) if i in case.expected else arg for i, arg in enumerate(job.args)])
    return best


def _sample(launch: Callable[[], object], wait: Callable[[], object], launches: int = 1) -> float:
    start = perf_counter()
    for _ in range(launches):
        launch()
    wait()
    return (perf_counter() - start) / launches
