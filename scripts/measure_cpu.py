"""Measure the `cpu` device, and rewrite the generated parts of docs/performance.md and its chart.

Needs matplotlib and a quiet machine. Each argument is a `--driver` of `lanewise bench`.
"""

import re
import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from statistics import geometric_mean
from time import perf_counter

import matplotlib.pyplot as plt
import numpy as np

import lanewise as lw
from lanewise import settings
from lanewise.bench import report, session, suites
from lanewise.bench.contenders import Lanewise
from lanewise.bench.peers import lanewise_on, peers_of, python_peers_of
from lanewise.bench.results import Results, Row, mean_speedup
from lanewise.bench.worker import Worker

DOCS = Path(__file__).parents[1] / "docs"
MAIN = "CUDA C++"
VARIANTS = [
    Lanewise("AVX2", "cpu", ".cu", environment={"LANEWISE_CPU": "x86-64-v3"}),
    Lanewise("one thread", "cpu", ".cu", environment={"LANEWISE_THREADS": "1"}),
]
COMPUTE_BOUND = ("mandelbrot", "nbody", "tiled_matmul", "monte_carlo", "attention")


def markdown(header: list[str], lines: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in [header, rule, *lines])


def full_table(results: Results) -> str:
    lines = [cells for section in report.sections(results) for cells in section]
    bold = [
        [f"**{c}**" if c and cells[0].endswith("mean") else c for c in cells] for cells in lines
    ]
    return f"{markdown(report.header(results), bold)}\n\n{report.versions(results)}."


def ratio(rows: list[Row], contender: str, peers: list[str]) -> str:
    mean = mean_speedup(rows, contender, peers)
    return f"{mean:.2f}" if mean else ""


def summary(results: Results) -> str:
    lines = []
    for suite, rows in results.suites().items():
        ratios = {row.kernel: row.speedup(MAIN, results.peers) for row in rows}
        losses = ", ".join(f"{kernel} {r:.2f}" for kernel, r in ratios.items() if r < 1)
        means = [ratio(rows, name, results.peers) for name in results.ours]
        lines.append([f"{suite} ({len(rows)} kernels)", *means, losses or "none"])
    return markdown(["suite", *results.ours, f"losses in {MAIN}"], lines)


def variants(results: Results) -> str:
    rows, threads = results.rows, settings.cpu_threads()
    compute = [row for row in rows if row.kernel in COMPUTE_BOUND]
    lines = [
        ["this CPU's own instructions over AVX2 only", ratio(rows, MAIN, ["AVX2"])],
        [f"{threads} threads over one", ratio(rows, MAIN, ["one thread"])],
        [f"the same for {', '.join(COMPUTE_BOUND)}", ratio(compute, MAIN, ["one thread"])],
        *[[f"{name} over {MAIN}", ratio(rows, name, [MAIN])] for name in ("OpenCL C", "Python")],
        *[[f"Python over {peer}", ratio(rows, "Python", [peer])] for peer in results.python_peers],
    ]
    return markdown(["speed of", "geometric mean"], lines)


def compile_seconds(lines: int) -> float:
    forms = [
        "x = x * 0.5f + a[(i + {k}) % n];",
        "if (x > y + {k}) y += x * a[i]; else x -= y;",
        "y = fmaxf(y * 0.25f, x) + {k}.5f * x;",
        "for (int j = 0; j < n % 3; j++) x += y * a[j + {k}];",
        "x = (x - y) * (x + {k}.0f) / (1.0f + y * y);",
        "if (i + {k} < n) b[i] += x;",
    ]
    body = "\n".join(forms[k % len(forms)].format(k=k) for k in range(lines))
    source = f"""__global__ void k(const float *a, float *b, int n) {{
        int i = blockIdx.x * blockDim.x + threadIdx.x; float x = i, y = 1; {body}
        b[i] = x + y; }}"""
    a, b = np.zeros((2, 8192), np.float32)
    start = perf_counter()
    with lw.device("cpu"):
        lw.Module(source, language="cuda")["k"][4, 256](a, b, a.size)
    return perf_counter() - start


def compiling() -> str:
    sizes = (10, 100, 1000, 5000)
    with closing(Worker({})) as worker:
        worker.call(compile_seconds, 1)  # loads the compiler
        seconds = [f"{worker.call(compile_seconds, lines):.2f}" for lines in sizes]
    return markdown(["lines", *(f"{lines:,}" for lines in sizes)], [["seconds", *seconds]])


def draw(results: Results, path: Path) -> None:
    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "lanewise", "font.size": 9})
    by_suite = results.suites()
    height = -(-len(by_suite) // 2)
    figure, axes = plt.subplots(
        height, 2, figsize=(9, 3.2 * height), sharex=True, layout="constrained"
    )
    for spare in axes.flat[len(by_suite) :]:
        spare.remove()
    for panel, (suite, rows) in zip(axes.flat, by_suite.items(), strict=False):
        panel.tick_params(labelbottom=True)
        ratios, names = zip(
            *sorted((r.speedup(MAIN, results.peers), r.kernel) for r in rows), strict=True
        )
        colours = ["#2b7bba" if r >= 1 else "#d1495b" for r in ratios]
        bars = panel.barh(names, [r - 1 for r in ratios], left=1, color=colours)
        panel.bar_label(bars, [f"{r:.1f}" for r in ratios], padding=2)
        panel.axvline(1, color="black", linewidth=0.8)
        panel.set_xscale("log", base=2)
        panel.xaxis.set_major_formatter("{x:g}")
        panel.use_sticky_edges = False
        panel.margins(x=0.12, y=0.02)
        panel.spines[["top", "right"]].set_visible(False)
        panel.set_title(f"{suite}: geometric mean {geometric_mean(ratios):.2f}", loc="left")
    figure.supxlabel(f"Lanewise's speed over the faster of {' and '.join(results.peers)}")
    figure.savefig(path, metadata={"Date": None})


def publish(everything: Results) -> None:
    results = replace(everything, ours=everything.ours[: -len(VARIANTS)])
    parts = {
        "summary": summary(results),
        "variants": variants(results),
        "compiling": compiling(),
        "kernels": full_table(results),
        "python": full_table(results.python_only()),
    }
    page = DOCS / "performance.md"
    generated = re.compile(r"(<!-- measured: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
    text = generated.sub(lambda m: f"{m[1]}{parts[m[2]]}\n{m[3]}", page.read_text("utf-8"))
    page.write_text(text, "utf-8")
    draw(results, DOCS / "images/performance.svg")
    print(parts["summary"], parts["variants"], sep="\n\n")


def main() -> None:
    peers = peers_of("cpu", [Path(driver) for driver in sys.argv[1:]])
    if not peers:
        sys.exit("No OpenCL CPU runtime is installed; docs/performance.md says how to get them.")
    results = session.measure(
        suites.select(),
        [*lanewise_on("cpu"), *VARIANTS],
        peers,
        python_peers_of("cpu"),
        scale=1,
        seconds=0.1,
        announce=lambda benchmark: print(benchmark.name, file=sys.stderr),
    )
    if errors := {row.kernel: row.errors for row in results.rows if row.errors}:
        sys.exit(f"Nothing was written, since some kernels failed: {errors}")
    publish(results)


if __name__ == "__main__":
    main()
