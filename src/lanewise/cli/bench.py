"""`lanewise bench`: verify and time the benchmark kernels, beside the peers that are installed."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer


def bench(
    names: Annotated[
        list[str] | None, typer.Argument(help="Suites or kernels; all by default.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu, cuda or opencl, with :N.")] = None,
    driver: Annotated[
        list[Path] | None,
        typer.Option(exists=True, help="An OpenCL CPU runtime: its library or its vendors folder."),
    ] = None,
    peers: Annotated[bool, typer.Option(help="Time the peers too.")] = True,
    jobs: Annotated[
        bool | None,
        typer.Option(help="On cuda, time whole jobs too; the default if no name is given."),
    ] = None,
    scale: Annotated[int, typer.Option(min=0, max=16, help="Problem size; 0 is tiny.")] = 1,
    seconds: Annotated[float, typer.Option(min=0, help="How long to repeat each kernel.")] = 0.2,
    output: Annotated[
        typer.FileTextWrite | None, typer.Option("--json", help="Also save the results here.")
    ] = None,
) -> None:
    """Verify and time the benchmark kernels, beside the peers that are installed."""
    from rich.console import Console

    import lanewise as lw
    from lanewise.bench import gpu_jobs, report, session, suites
    from lanewise.bench.peers import lanewise_on, peers_of, python_peers_of

    chosen = lw.device(device)
    console = Console()
    with Console(stderr=True).status("looking for peers") as status:
        try:
            benchmarks = suites.select(names or ())
            rivals = peers_of(chosen.name, driver or ()) if peers else []
        except LookupError as error:
            raise typer.BadParameter(str(error)) from None
        results = session.measure(
            benchmarks,
            lanewise_on(chosen.name),
            rivals,
            python_peers_of(chosen.name) if peers else [],
            scale=scale,
            seconds=seconds,
            announce=lambda benchmark: status.update(benchmark.name),
        )

    console.print(report.table(results))
    if (python := results.python_only()).rows:
        console.print(report.table(python))
    if chosen.kind == "cuda" and (not names if jobs is None else jobs):
        with chosen:
            console.print(gpu_jobs.table())
    if output:
        json.dump(asdict(results), output, indent=1)
    for row in results.rows:
        for name, message in row.errors.items():
            typer.echo(f"{row.kernel}, {name}: {message}", err=True)
    if any(name in row.errors for row in results.rows for name in results.ours):
        raise typer.Exit(1)
