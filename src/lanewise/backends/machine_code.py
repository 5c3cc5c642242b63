"""Loads the few native loops that a GPU's speed depends on.

They are LLVM IR, not C, so that a GPU needs no clang. Each is one function with no data, which
calls only through pointers, so its cached code runs at any address without LLVM or a linker.
"""

import ctypes
import functools
import mmap
import platform
import sys
from pathlib import Path

from lanewise import cache


@functools.cache
def load(path: Path) -> int | None:
    """The address of the function in a `.ll` file, or None where that cannot be had."""
    if sys.platform != "linux":
        return None
    text = path.read_text()
    binary = cache.fetch(["machine code", platform.machine(), text], lambda: _assemble(text))
    if not binary:
        return None
    pages = mmap.mmap(-1, len(binary), mmap.MAP_PRIVATE)
    pages.write(binary)
    start = ctypes.addressof(ctypes.c_char.from_buffer(pages))
    runnable = mmap.PROT_READ | mmap.PROT_EXEC
    if ctypes.CDLL(None).mprotect(ctypes.c_void_p(start), len(pages), runnable):
        return None
    keep_forever(pages)
    return start


def keep_forever(thing: object) -> None:
    """Native code may still use it while the interpreter cleans up."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))


def _assemble(text: str) -> bytes:
    """Empty if, for this processor, the code would need a linker after all."""
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    target = llvm.Target.from_default_triple()
    machine = target.create_target_machine(reloc="pic", codemodel="small")
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        tuning = llvm.create_pipeline_tuning_options(1)
        tuning.loop_vectorization = tuning.slp_vectorization = False  # these add constants
        passes = llvm.create_pass_builder(machine, tuning)
        passes.getModulePassManager().run(module, passes)
        binary = llvm.ObjectFileRef.from_data(machine.emit_object(module))
    sections = {section.name(): bytes(section.data() or b"") for section in binary.sections()}
    return b"" if b".rela.text" in sections else sections[b".text"]
