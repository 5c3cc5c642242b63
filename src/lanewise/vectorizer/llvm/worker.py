"""The process that holds LLVM. It imports nothing of Lanewise, so that it starts quickly.

Its arguments are the folder that has llvmlite, and how many seconds to wait for a job.
"""

from __future__ import annotations

import os
import pickle
import re
import select
import signal
import sys
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from typing import Any

sys.path += sys.argv[1:2]

import llvmlite.binding as llvm

_INLINE_THRESHOLD = 20_000
_MOST_JOBS = 2000  # llvmlite leaks a little on each
_OPTIONS = (
    "--disable-auto-upgrade-debug-info",  # or parsing verifies the module, and may abort
    "--enable-pre=false",  # it merges copies of an index in a phi, which hides the index's shape
    "--bonus-inst-threshold=3",  # these two flatten `a || (b && c)`; each branch costs masks
    "--phi-node-folding-threshold=4",
)


def optimize(ir: str, keep: Collection[str] | None, fully: bool) -> str:
    """Optimize for a GPU. If `keep` is given, only those functions are visible from outside."""
    gpu = llvm.Target.from_triple("nvptx64-nvidia-cuda")
    with (
        _parsed(ir) as module,
        gpu.create_target_machine("sm_70", "+ptx80") as machine,
        _passes(machine, inlining=_INLINE_THRESHOLD) as builder,
        builder.getModulePassManager() if fully else llvm.ModulePassManager() as manager,
    ):
        if keep is not None:
            _hide_unused(module, keep)
        if not fully:
            manager.add_always_inliner_pass()
            manager.add_global_dead_code_eliminate_pass()
        manager.add_lower_switch_pass()
        _run_once(manager, module, builder)
        return str(module)


def assemble(
    ir: str, target: tuple[str, str, str], speed: int, scalar: bool, show: bool
) -> tuple[bytes, dict[str, str]]:
    """An object file, and with `show` the text of the last stages.

    In `scalar` code, which runs one thread at a time, LLVM may vectorize the threads' own loops.
    """
    triple, cpu, features = target
    make = llvm.Target.from_triple(triple).create_target_machine
    with (
        make(cpu, features, speed, "pic", "small") as machine,
        _parsed(ir) as module,
        _passes(machine, loops=scalar) as builder,
    ):
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        if speed:
            _run_once(builder.getModulePassManager(), module, builder)
        stages = {}
        if show:
            stages = {"final": str(module), "assembly": machine.emit_assembly(module.clone())}
        return machine.emit_object(module), stages


@contextmanager
def _parsed(ir: str) -> Iterator[llvm.ModuleRef]:
    with llvm.create_context() as context, llvm.parse_assembly(ir, context) as module:
        module.verify()
        yield module


def _hide_unused(module: llvm.ModuleRef, keep: Collection[str]) -> None:
    for function in module.functions:
        if not function.is_declaration:
            function.linkage = "external" if function.name in keep else "internal"
    for variable in module.global_variables:
        head = str(variable).partition(" = ")[2].split(" global ")
        if len(head) > 1 and not variable.is_declaration and not re.search(r'\(3\)|"', head[0]):
            variable.linkage = "external"  # other kernels may read or write it


def _passes(machine: Any, *, inlining: int | None = None, loops: bool = False) -> Any:
    """A pass builder that unrolls only where the IR asks for it."""
    options = llvm.create_pipeline_tuning_options(2)
    options.loop_vectorization, options.slp_vectorization = loops, False
    options.loop_unrolling = options.loop_interleaving = False
    if inlining is not None:
        options.inlining_threshold = inlining
    return llvm.create_pass_builder(machine, options)


def _run_once(manager: Any, module: Any, builder: Any) -> None:
    """Run the passes and free them, which llvmlite's own `close` forgets to do."""
    try:
        manager.run(module, builder)
    finally:
        llvm.NewPassManager._dispose(manager)
        manager.detach()


def main() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    for option in _OPTIONS:
        llvm.set_option("lanewise", option)
    signal.signal(signal.SIGALRM, signal.SIG_DFL)
    os.set_blocking(2, False)  # nobody reads it until we have ended
    jobs, answers = sys.stdin.buffer, sys.stdout.buffer
    for _ in range(_MOST_JOBS):
        if not select.select([jobs], [], [], float(sys.argv[2]))[0]:
            return
        try:
            seconds, function, arguments = pickle.load(jobs)
        except EOFError:
            return
        signal.alarm(seconds)  # it ends this process even if the caller has been killed
        try:
            answer = globals()[function](*arguments)
        except RuntimeError as error:
            answer = error
        signal.alarm(0)
        answers.write(pickle.dumps(answer))
        answers.flush()


if __name__ == "__main__":
    main()
