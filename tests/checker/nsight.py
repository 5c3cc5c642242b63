"""Nsight Compute's counts, and ours, for profiled.cu and the benchmark kernels at their least size.

python nsight.py record    on a machine with an NVIDIA GPU, ncu and CuPy: rewrites nsight.json
python nsight.py           anywhere: compares the profiler with nsight.json
"""

import csv
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

import lanewise as lw
from lanewise.bench import suites

SOURCE, RECORD = Path(__file__).with_name("profiled.cu"), Path(__file__).with_name("nsight.json")
METRICS = {
    "load sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "store sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "load conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_ld.sum",
    "store conflicts": "l1tex__data_bank_conflicts_pipe_lsu_mem_shared_op_st.sum",
}


def own_launches():
    """Each kernel's name, with its file, grid, block and arguments."""
    found = re.findall(r"^KERNEL (\w+).*?(?:block (\d+) x (\d+))?$", SOURCE.read_text(), re.M)
    arrays = [np.ones(1 << 20, np.float32), np.zeros(1 << 20, np.float32)]
    return {name: (SOURCE, (16,), (int(x or 256), int(y or 1)), arrays) for name, x, y in found}


def benchmark_launches(names):
    cases = ((b, b.case(0)) for b in suites.select(names))
    return {b.name: (b.path(".cu"), c.grid, c.block, c.args) for b, c in cases}


def all_launches():
    return own_launches() | benchmark_launches(["basics", "batch1", "batch2"])


def profile(name, path, grid, block, arguments):
    with lw.profile() as session:
        on_device = [lw.to_device(a) if isinstance(a, np.ndarray) else a for a in arguments]
        lw.Module.from_file(path)[name][grid, block](*on_device)
    return session.kernels[0]


def counts(kernel):
    found = {}
    for action in ("load", "store"):
        _, passes, ideal = kernel.total("shared", action)
        found[f"{action} sectors"] = kernel.total("global", action)[1]
        found[f"{action} conflicts"] = passes - ideal
    return found


def launch_on_gpu():
    import cupy

    for name, (path, grid, block, arguments) in all_launches().items():
        on_device = [cupy.asarray(a) if isinstance(a, np.ndarray) else a for a in arguments]
        cupy.RawKernel(path.read_text(), name)(grid, block, tuple(on_device))
    cupy.cuda.runtime.deviceSynchronize()


def record():
    options = ["--csv", "--page=raw", "--print-units=base", "--clock-control=none"]
    command = ["ncu", *options, "--metrics", ",".join(METRICS.values()), sys.executable, __file__]
    text = subprocess.run([*command, "launch"], stdout=subprocess.PIPE, text=True).stdout
    rows = csv.DictReader(line for line in text.splitlines() if line.startswith('"'))
    found = {
        row["Kernel Name"]: {k: int(row[m].replace(",", "")) for k, m in METRICS.items()}
        for row in rows
        if row["Kernel Name"]
    }
    if not found:
        sys.exit(text)
    lines = (f" {json.dumps(name)}: {json.dumps(row)}" for name, row in found.items())
    RECORD.write_text("{\n" + ",\n".join(lines) + "\n}\n")


def compare():
    recorded = json.loads(RECORD.read_text())
    print(f"| kernel | {' | '.join(METRICS)} |\n{'|---' * 5}|")
    for name, launch in all_launches().items():
        ours = counts(profile(name, *launch))
        print(f"| {name} |", *(f"{ours[k]:,} / {recorded[name][k]:,} |" for k in METRICS))


if __name__ == "__main__":
    {"record": record, "launch": launch_on_gpu, "": compare}["".join(sys.argv[1:])]()
