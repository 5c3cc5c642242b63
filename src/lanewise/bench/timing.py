"""Verify and time one contender, in this process. Every time is in seconds."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import median
from time import perf_counter

from lanewise.bench.case import Case
from lanewise.bench.contenders import Contender, Job
from lanewise.bench.suites import Benchmark, select

MIN_SAMPLES = 3
MIN_SAMPLE_SECONDS = 0.002  # shorter kernels are launched several times a sample


@dataclass(frozen=True)
class Timing:
    run: float
    compile: float


def time_kernel(
    contender: Contender, benchmark: Benchmark, case: Case, seconds: float
) -> Timing | None:
    """The fastest variant's best run and the first variant's compile, or None if there is none."""
    timings = [_time_job(job, case, seconds) for job in contender.jobs(benchmark, case)]
    return Timing(min(t.run for t in timings), timings[0].compile) if timings else None


def time_launch(contender: Contender) -> float | None:
    """The median time to launch a tiny kernel and wait for it."""
    [benchmark] = select(["vector_add"])
    for job in contender.jobs(benchmark, benchmark.case(0)):
        launch = job.build()
        return median(_sample(launch, job.wait) for _ in range(5000))
    return None


def _time_job(job: Job, case: Case, seconds: float) -> Timing:
    job.wait()
    start = perf_counter()
    launch = job.build()
    _sample(launch, job.wait)  # most compilers finish their work at the first launch
    first = perf_counter() - start
    case.check([job.read(i) if i in case.expected else None for i in range(len(case.args))])

    warm = _sample(launch, job.wait)
    launches = max(1, round(MIN_SAMPLE_SECONDS / warm))
    samples, end = [warm], perf_counter() + seconds
    while len(samples) < MIN_SAMPLES or perf_counter() < end:
        samples.append(_sample(launch, job.wait, launches))
    return Timing(min(samples), first - warm)


def _sample(launch: Callable[[], object], wait: Callable[[], object], launches: int = 1) -> float:
    start = perf_counter()
    for _ in range(launches):
        launch()
    wait()
    return (perf_counter() - start) / launches
