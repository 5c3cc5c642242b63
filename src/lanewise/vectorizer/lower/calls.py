"""Calls: the headers' primitives, LLVM's intrinsics, the C library, and the module's functions."""

from __future__ import annotations

import math
from collections.abc import Sequence

from lanewise.errors import CompileError
from lanewise.ir import types
from lanewise.ir.model import (
    Constant,
    Function,
    Instruction,
    Module,
    Symbol,
    Value,
    defined_by,
    integer,
    known,
    width,
)
from lanewise.ir.types import Struct, Type
from lanewise.vectorizer import abi, ops
from lanewise.vectorizer.lower.memory import (
    MemoryBuilder,
    Part,
    Pointer,
    flat_types,
    flatten,
    gather,
)

_PRIMITIVES = {
    "__lw_barrier": "barrier",
    "__lw_barrier_count": "count",
    "__lw_fail": "fail",
    "__lw_stop": "stop",
} | {f"__lw_{op}": op for op in ops.COLLECTIVES}
_HOST = {
    "vprintf": "print",
    "__lw_malloc": "malloc",
    "__lw_free": "free",
    "__lw_clock": "clock",
    "__lw_space": "space",
}
_IGNORED = frozenset(
    """
    lifetime assume dbg experimental invariant donothing prefetch fake
    """.split()
)
_ELEMENTWISE = frozenset(
    """
    sqrt fabs floor ceil trunc rint nearbyint round roundeven fma fmuladd copysign minnum maxnum
    minimum maximum minimumnum maximumnum ctpop bswap bitreverse fshl fshr
    """.split()
)
_LIBM = frozenset(
    """
    sin cos tan asin acos atan atan2 sinh cosh tanh exp exp2 exp10 log log2 log10 pow ldexp
    """.split()
)


def unsupported(builder: MemoryBuilder, what: str) -> CompileError:
    place = f"{builder.location.file}:{builder.location.line}: " if builder.location else ""
    return CompileError(f"{place}the cpu device does not support {what}")


def lower_call(
    b: MemoryBuilder, module: Module, call: Instruction, operands: list[list[Part]]
) -> list[Part]:
    callee = call.operands[0]
    if not isinstance(callee, Symbol):
        return _indirect(b, module, call, operands)
    name, arguments = callee.name, operands[1:]
    if name.startswith("llvm."):
        return _intrinsic(b, name.split(".")[1:], call, arguments)
    if name not in module.functions:
        raise unsupported(b, name)
    if module.functions[name].blocks:
        return gather(call.type, _direct(b, module.functions[name], arguments))
    if name.startswith("lw."):
        return [_launch_id(b, name[3:], call)]
    values = [b.number(part) for argument in arguments for part in argument]
    kind = "i64" if call.type == "ptr" else call.type
    if name in _PRIMITIVES:
        result = b.add(_PRIMITIVES[name], kind, *values)
    elif name == "__lw_rsqrt_estimate":
        result = b.add("intrinsic", kind, *values, name=name.removeprefix("__lw_"))
    elif name == "__lw_space" and (space := _static_space(module, arguments[0][0])) is not None:
        return [integer("i32", space)]
    elif name in _HOST:
        result = b.add("call", kind, *values, name=_HOST[name], flags=frozenset({"host"}))
    elif isinstance(kind, str):
        pure = kind != "void" and values and not any(o.type == "ptr" for o in call.operands[1:])
        result = b.add("call", kind, *values, name=name, flags=frozenset({"pure"} if pure else ()))
    else:
        raise unsupported(b, f"a call to {name}, which is declared but not defined")
    return [b.pointer(result)] if call.type == "ptr" else list(b.parts(result))


def _launch_id(b: MemoryBuilder, name: str, call: Instruction) -> Value:
    if name[:-1] in ("thread", "block"):
        return b.add(name[:-1], "i32", numbers=(int(name[-1]),))
    return b.add("context", call.type, name=name)


def _static_space(module: Module, pointer: Part) -> int | None:
    assert isinstance(pointer, Pointer)
    start = defined_by(pointer.start, "argument", "shared", "local", "variable")
    if start and start.op == "variable":
        return 3 if module.globals[start.name].space == 4 else 0
    return {"argument": 0, "shared": 1, "local": 2}[start.op] if start else None


def _direct(b: MemoryBuilder, callee: Function, arguments: Sequence[list[Part]]) -> list[Value]:
    kind = Struct(tuple(flat_types(callee.result))) if flat_types(callee.result) else "void"
    values = [v for argument in arguments[: len(callee.parameters)] for v in flatten(argument)]
    if [v.type for v in values] != [t for p in callee.parameters for t in flat_types(p.type)]:
        raise unsupported(b, f"a call to {callee.name} with arguments of other types than it takes")
    return b.parts(b.add("call", kind, *values, name=callee.name, flags=frozenset({"device"})))


def _indirect(
    b: MemoryBuilder, module: Module, call: Instruction, operands: list[list[Part]]
) -> list[Part]:
    """Compare the pointer with each function of the right type, and call the one that it names."""
    pointer, done = b.number(operands[0][0]), b.new_block()
    done.phis = [Instruction("phi", kind) for kind in flat_types(call.type)]
    for function in module.functions.values():
        signature = function.result, *(parameter.type for parameter in function.parameters)
        callable_ = function.blocks and not function.flags & {"internal", "ptx_kernel"}
        if callable_ and signature == (call.type, *(o.type for o in call.operands[1:])):
            hit, miss = b.new_block(), b.new_block()
            b.branch(b.compare("eq", pointer, abi.function_id(function.name)), hit, miss)
            b.block = hit
            for phi, value in zip(done.phis, _direct(b, function, operands[1:]), strict=True):
                phi.operands.append(value)
                phi.targets.append(hit)
            b.jump(done)
            b.block = miss
    b.add("unreachable", "void", name="pointer")
    b.block = done
    return gather(call.type, done.phis)


def _intrinsic(
    b: MemoryBuilder, words: list[str], call: Instruction, arguments: list[list[Part]]
) -> list[Part]:
    name = words[0]
    if name in _IGNORED:
        return gather(call.type, [Constant(kind, 0) for kind in flat_types(call.type)])
    if name in ("expect", "canonicalize", "launder", "strip", "arithmetic"):
        return arguments[0]
    if name in ("trap", "debugtrap"):
        b.add("fail", "void", integer("i64", 0))
        return []
    if name in ("memcpy", "memmove", "memset"):
        to, source, length = (argument[0] for argument in arguments[:3])
        assert isinstance(to, Pointer)
        b.copy(to, source, b.number(length), call.align, overlaps=name == "memmove")
        return []
    if name == "ptrmask":
        pointer = arguments[0][0]
        assert isinstance(pointer, Pointer)
        address = b.binary("and", b.number(pointer), b.number(arguments[1][0]))
        return [pointer._replace(offset=b.binary("sub", address, pointer.start))]
    columns = [flatten(argument) for argument in arguments]
    if name == "vector" and words[2] in ops.EXTREMES | {"add", "mul", "and", "or", "xor"}:
        total, *rest = columns[0]
        for value in rest:
            total = b.binary(words[2], total, value)
        return [total]
    count = len(columns[0]) if columns else 1
    kind = types.leaves(call.type)[0][1] if call.type != "void" else "void"
    rows = [
        _scalar_intrinsic(b, words, kind, [column[i % len(column)] for column in columns], call)
        for i in range(count)
    ]
    return [row[i] for i in range(len(rows[0])) for row in rows]


def _scalar_intrinsic(
    b: MemoryBuilder, words: list[str], kind: str, values: list[Value], call: Instruction
) -> list[Value]:
    name = words[0]
    if name in ops.EXTREMES:
        return [b.add(name, kind, *values)]
    if words[:2] == [
        "usub",
        "sat",
    ]:  # LLVM's spelling of max(x - 1, 0); as a clamp it keeps a shape
        return [b.binary("sub", b.add("umax", kind, *values), values[1])]
    if name in _ELEMENTWISE or (words[1:2] == ["sat"] and name[1:] in ("add", "sub")):
        full = name if name in _ELEMENTWISE else f"{name}.sat"
        return [b.add("intrinsic", kind, *values, name=full, flags=call.flags & {"contract"})]
    if name in ("abs", "ctlz", "cttz"):
        return [b.add("intrinsic", kind, values[0], name=name)]
    if words[:2] == ["is", "fpclass"]:
        return [
            b.add("intrinsic", "i1", values[0], name="is.fpclass", numbers=(known(values[1]) or 0,))
        ]
    if name in ("fptosi", "fptoui"):
        return [to_integer(b, name, values[0], kind)]
    if name in ("lrint", "llrint", "lround", "llround"):
        whole = b.add("intrinsic", values[0].type, values[0], name=name.lstrip("l"))
        return [to_integer(b, "fptosi", whole, kind)]
    if name in ("scmp", "ucmp"):
        above, below = (b.resize(b.compare(name[0] + way, *values), kind) for way in ("gt", "lt"))
        return [b.binary("sub", above, below)]
    if words[1:3] == ["with", "overflow"]:
        return _with_overflow(b, name, *values)
    if name == "powi":
        return [libm(b, "pow", [values[0], b.add("sitofp", kind, values[1])])]
    if name in _LIBM:
        return [libm(b, name, values)]
    raise unsupported(b, f"the intrinsic llvm.{'.'.join(words)}")


def libm(b: MemoryBuilder, name: str, values: list[Value]) -> Value:
    kind = values[0].type
    if kind in ("half", "bfloat"):
        wide = [b.add("fpext", "float", v) if v.type == kind else v for v in values]
        return b.add("fptrunc", kind, libm(b, name, wide))
    suffix = "f" if kind == "float" else ""
    return b.add("call", kind, *values, name=name + suffix, flags=frozenset({"pure"}))


def to_integer(b: MemoryBuilder, op: str, value: Value, kind: Type) -> Value:
    """A GPU saturates to 32 bits and then drops the upper ones: (unsigned char)300.7f is 44."""
    if width(value) == 16:
        value = b.add("fpext", "float", value)
    return b.resize(b.add(op, f"i{max(types.bits(kind), 32)}", value), str(kind))


def _with_overflow(b: MemoryBuilder, name: str, left: Value, right: Value) -> list[Value]:
    wide, extend = f"i{2 ** math.ceil(math.log2(2 * width(left)))}", "zs"[name[0] == "s"] + "ext"
    exact = b.binary(name[1:], b.resize(left, wide, extend), b.resize(right, wide, extend))
    result = b.binary(name[1:], left, right)
    return [result, b.compare("ne", b.resize(result, wide, extend), exact)]
