"""Has LLVM optimize one kernel, as scalar code, for one block shape.

Requires clang's unoptimized IR. Guarantees that only the kernel and what it can call remain, that
calls are inlined unless they recurse or are indirect, and that there is no `switch`.

The optimizer is told that the target is a GPU: it then avoids the transformations, such as jump
threading, that copy code under divergent branches.
"""

from __future__ import annotations

import bisect
import re

from lanewise.ir.model import Function
from lanewise.vectorizer import abi, llvm
from lanewise.vectorizer.inlining import force_inlining
from lanewise.vectorizer.layout import Dim3, block_limit

_INDIRECT_CALL = re.compile(r"^ +(?:%\S+ = )?(?:tail )?call [^@\n]*%[\w.]+\(", re.MULTILINE)
_STAYS_A_CALL = re.compile(" noinline| optnone")
_EMPTY_ASSEMBLY = re.compile(r'^  call void asm sideeffect "", "(~\{memory\})?"\(\) #\d+', re.M)
_SYNCHRONIZES = re.compile(r"__lw_(?:barrier|syncwarp|shuffle|ballot)|^ +fence ", re.MULTILINE)


def specialize(ir: str, kernel: str, block: Dim3, huge: bool, *, optimize: bool = True) -> str:
    ir = force_inlining(ir, kernel)
    ir = _EMPTY_ASSEMBLY.sub('  fence syncscope("singlethread") seq_cst', ir)
    ir = _define_primitives(ir, block, huge)
    ir = re.sub(r"^attributes .*", lambda m: _STAYS_A_CALL.sub("", m[0]), ir, flags=re.MULTILINE)
    # `#pragma unroll` is tuned to a GPU's registers; unrolling.py decides for ours.
    ir = re.sub(r'^(!\d+ = !{!")llvm\.loop\.unroll\.', r"\1ignored.", ir, flags=re.MULTILINE)
    if _SYNCHRONIZES.search(ir):
        # To LLVM, `restrict` also rules out other threads' stores, even across a barrier.
        ir = re.sub(r"^define .*", lambda m: m[0].replace(" noalias", ""), ir, flags=re.MULTILINE)
    return str(llvm.call("optimize", ir, {kernel} | _address_taken(ir), optimize))


def reoptimize(ir: str) -> str:
    return str(llvm.call("optimize", ir, None, True))


def assume_constants(ir: str, kernel: Function, constants: abi.Constants) -> str:
    """Tell LLVM the values of some arguments, each given by its place among the packed ones."""
    head = re.search(
        rf'^define .*@"?{re.escape(kernel.name)}"?\((.*)\n(?:\S.*\n)?', ir, re.MULTILINE
    )
    assert head is not None
    names, places = (
        re.findall(r"(%[-\w.$]+)(?:, |\) [^,%]*$)", head[1]),
        abi.offsets(abi.slots(kernel)),
    )
    lines = []
    for at, size, value in constants:
        index = bisect.bisect(places, at) - 1
        kind, name = f"i{8 * size}", names[index]
        if kernel.parameters[index].type == "ptr":
            lines.append(f"%field.{at} = getelementptr i8, ptr {name}, i64 {at - places[index]}")
            lines.append(f"{(name := f'%value.{at}')} = load {kind}, ptr %field.{at}, align 1")
        elif kernel.parameters[index].type != kind:
            continue  # part of a vector
        lines += [
            f"%is.{at} = icmp eq {kind} {name}, {value}",
            f"call void @llvm.assume(i1 %is.{at})",
        ]
    return ir[: head.end()] + "".join(f"  {line}\n" for line in lines) + ir[head.end() :]


def _define_primitives(ir: str, block: Dim3, huge: bool) -> str:
    """Replace the headers' id functions by constants, and by calls that carry their ranges."""
    x, y, _ = block
    most = [block_limit(extent, huge) for extent in block]

    def source(name: str, low: int, high: int) -> str:
        return f"call range(i32 {low}, {high - (high >> 31 << 32)}) i32 @lw.{name}()"

    def choice(kind: str, options: list[str]) -> str:
        lines = [f"%o{i} = {option}" for i, option in enumerate(options)]
        for i in range(1, len(options)):
            lines.append(f"%is{i} = icmp eq i32 %0, {i}")
            lines.append(f"%s{i} = select i1 %is{i}, {kind} %o{i}, {kind} %{'os'[i > 1]}{i - 1}")
        return "\n".join([*lines, f"ret {kind} %s{len(options) - 1}"])

    threads = [source(f"thread{a}", 0, n) if n > 1 else "add i32 0, 0" for a, n in enumerate(block)]
    values = [f"call i64 @lw.value{i}()" if huge or i == 3 else "add i64 0, 0" for i in range(4)]
    bodies = {
        "thread": choice("i32", threads),
        "block": choice("i32", [source(f"block{a}", 0, n) for a, n in enumerate(most)]),
        "grid_size": choice("i32", [source(f"grid{a}", 1, n + 1) for a, n in enumerate(most)]),
        "block_size": choice("i32", [f"add i32 0, {extent}" for extent in block]),
        "launch_value": choice("i64", values),
        "lane": "\n".join(f"%t{axis} = {thread}" for axis, thread in enumerate(threads))
        + f"\n%a = mul i32 %t1, {x}\n%b = mul i32 %t2, {x * y}\n%c = add i32 %a, %b"
        + "\n%d = add i32 %c, %t0\n%e = and i32 %d, 31\nret i32 %e",
    }

    def define(found: re.Match[str]) -> str:
        head = f"{found[1]} @__lw_{found[2]}({'i32' if found[3] else ''})"
        return f"define internal {head} alwaysinline {{\n{bodies[found[2]]}\n}}"

    pattern = rf"^declare .*(i\d\d) @__lw_({'|'.join(bodies)})\((.*?)\).*"
    pure = "() memory(none) nounwind willreturn speculatable nosync\n"
    sources = [f"i32 @lw.{name}{axis}" for name in ("thread", "block", "grid") for axis in range(3)]
    sources += [f"i64 @lw.value{i}" for i in range(4)]
    ir = re.sub(r"^@llvm\.(?:compiler\.)?used = .*", "", ir, flags=re.MULTILINE)
    ir = re.sub(pattern, define, ir, flags=re.MULTILINE)
    return ir + "".join(f"declare {head}{pure}" for head in sources)


def _address_taken(ir: str) -> set[str]:
    """What an indirect call might reach. Its pointer may come from another kernel or the host."""
    if not _INDIRECT_CALL.search(ir):
        return set()
    code = re.sub(r"^!.*", "", ir, flags=re.MULTILINE)
    return set(re.findall(r"ptr(?: noundef)? @([\w.$]+)(?![\w.$(])", code))
