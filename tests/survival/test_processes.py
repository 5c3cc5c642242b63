"""What only a fresh process can show: its memory, its exit, its threads and a shared cache."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PRELUDE = """
import numpy as np, lanewise as lw
@lw.jit
def spin(out, count):
    x = 0
    for i in range(count):
        x = (x * 5 + i) % 1000003
    out[lw.grid(1)] = x + 7
"""
ANSWER = "out = np.zeros(1, np.int64); spin[1, 1](out, 0); print(out[0])"


def start(script, device="cpu", under=(), **variables):
    environment = os.environ | {"LANEWISE_DEVICE": str(device), **variables}
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen(
        [*under, sys.executable, "-c", PRELUDE + script], env=environment, **streams
    )


def outcome(process):
    return *process.communicate(), process.returncode


def test_memory_stays_flat(cpu):
    command = [sys.executable, Path(__file__).with_name("soak.py"), "cpu", "0.03"]
    grown = json.loads(subprocess.check_output(command))
    assert max(grown.values()) < 3000, grown


def test_exit_is_clean_with_work_queued(device):
    script = "spin[2, 32, lw.stream()](lw.device_array(64, np.int64), 500_000)"
    assert outcome(start(script, device)) == ("", "", 0)


def test_exit_is_clean_while_other_threads_run_kernels(cpu):
    script = """
import threading, time
def work(count):
    while True:
        spin[64, 32](lw.device_array(2048, np.int64), count)
spin[64, 32](lw.device_array(2048, np.int64), 1)
for count in (1, 2**50):
    threading.Thread(target=work, args=(count,), daemon=True).start()
time.sleep(0.5)
"""
    assert outcome(start(script)) == ("", "", 0)


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads through /proc")
@pytest.mark.parametrize(("setting", "workers"), [("", 0), ("3", 2)])
def test_the_pool_follows_affinity_and_the_setting(cpu, setting, workers):
    script = """
import os
os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
before = len(os.listdir("/proc/self/task"))
spin[64, 32](np.zeros(2048, np.int64), 1000)
print(len(os.listdir("/proc/self/task")) - before)
"""
    assert outcome(start(script, LANEWISE_THREADS=setting)) == (f"{workers}\n", "", 0)


def test_processes_share_a_cache_and_outlive_its_damage(cpu, tmp_path):
    for _ in range(2):
        processes = [start(ANSWER, LANEWISE_CACHE_DIR=str(tmp_path)) for _ in range(2)]
        assert [outcome(process) for process in processes] == [("7\n", "", 0)] * 2
        entries = sorted(path for path in tmp_path.rglob("*") if path.is_file())
        assert len(entries) > 3
        for number, entry in enumerate(entries):
            data = entry.read_bytes()
            entry.write_bytes(data[: len(data) // 2] if number % 2 else data[::-1])


def test_a_full_disk_costs_only_the_caching(cpu, tmp_path):
    fill = f"mount -t tmpfs -o size=64k none {shlex.quote(str(tmp_path))}"
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c", f'{fill} && exec "$@"', "sh"]
    if not shutil.which("unshare") or subprocess.call([*private, "true"]):
        pytest.skip("cannot mount a small disk")
    places = {"TMPDIR": str(tmp_path), "LANEWISE_CACHE_DIR": str(tmp_path / "cache")}
    assert outcome(start(ANSWER, under=private, **places)) == ("7\n", "", 0)
