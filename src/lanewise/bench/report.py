"""Results as a table."""

from rich.box import SIMPLE_HEAD
from rich.table import Table

from lanewise.bench.results import Results, Row, mean_speedup

HEADING = "ms a launch; ratio: best peer's time over ours"


def header(results: Results) -> list[str]:
    ours = [cell for name in results.ours for cell in (name, "ratio")]
    return ["kernel", *results.peers, *ours] if results.peers else ["kernel", *results.ours]


def sections(results: Results) -> list[list[list[str]]]:
    """The table's cells: a section for each suite, then one of compile and launch times."""
    names = [*results.peers, *results.ours]

    def line(label: str, values: dict[str, str], ratios: dict[str, float | None]) -> list[str]:
        cells = [label]
        for name in names:
            cells.append(values.get(name, ""))
            if results.peers and name in results.ours:
                ratio = ratios.get(name)
                cells.append(f"{ratio:.2f}" if ratio else "")
        return cells

    def kernel(row: Row) -> list[str]:
        times = {name: _figure(run, 1e3) for name, run in row.run.items()}
        ratios = {name: row.speedup(name, results.peers) for name in results.ours}
        return line(row.kernel, times | dict.fromkeys(row.errors, "failed"), ratios)

    def mean(suite: str, rows: list[Row]) -> list[list[str]]:
        ratios = {name: mean_speedup(rows, name, results.peers) for name in results.ours}
        return [line(f"{suite}, mean", {}, ratios)] if results.peers else []

    compiles = {name: _figure(results.median_compile(name), 1e3) for name in names}
    launches = {name: _figure(results.launch.get(name), 1e6) for name in names}
    return [
        *([*map(kernel, rows), *mean(suite, rows)] for suite, rows in results.suites().items()),
        [line("cold compile, ms", compiles, {}), line("launch and wait, µs", launches, {})],
    ]


def versions(results: Results) -> str:
    names = [name for name in (*results.ours, *results.peers) if name in results.versions]
    return "; ".join(dict.fromkeys(results.versions[name] for name in names))


def table(results: Results) -> Table:
    first, *others = header(results)
    table = Table(
        title=HEADING if results.peers else "ms a launch",
        caption=versions(results),
        box=SIMPLE_HEAD,
        pad_edge=False,
        collapse_padding=True,
    )
    table.add_column(first, no_wrap=True)
    for name in others:
        table.add_column(name, justify="right")
    for section in sections(results):
        for cells in section:
            table.add_row(*cells, end_section=cells is section[-1])
    return table


def _figure(seconds: float | None, per_second: float) -> str:
    """Three significant digits, without an exponent."""
    if seconds is None:
        return ""
    value = seconds * per_second
    return f"{value:.{sum(value < limit for limit in (1, 10, 100))}f}"
