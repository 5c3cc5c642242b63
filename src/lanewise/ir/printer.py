"""Prints functions for people to read, in `lanewise dump` and in the verifier's errors."""

from __future__ import annotations

from collections.abc import Callable

from lanewise.ir.model import Constant, Function, Instruction, Symbol, Value
from lanewise.ir.types import Struct, Type


def _type(kind: Type) -> str:
    return f"({', '.join(map(_type, kind.fields))})" if isinstance(kind, Struct) else str(kind)


def format_function(function: Function, note: Callable[[Instruction], str] | None = None) -> str:
    """The function's text. `note` may add a comment to each instruction."""
    values = [*function.parameters, *(i for i in function.instructions() if i.type != "void")]
    numbers = {value: number for number, value in enumerate(values)}
    labels = {block: f"b{number}" for number, block in enumerate(function.blocks)}

    def name(value: Value) -> str:
        if isinstance(value, Constant):
            return str(value.value)
        return f"@{value.name}" if isinstance(value, Symbol) else f"%{numbers.get(value, '?')}"

    lines = [f"function {function.name}({', '.join(map(name, function.parameters))})"]
    for block in function.blocks:
        lines.append(f"{labels[block]}:")
        for inst in block:
            result = "" if inst.type == "void" else f"{name(inst)}: {_type(inst.type)} = "
            parts = [*map(name, inst.operands), *(labels.get(b, "?") for b in inst.targets)]
            parts += [f"#{number}" for number in inst.numbers]
            text = " ".join(filter(None, [inst.op, inst.name, ", ".join(parts)]))
            comment = note(inst) if note else ""
            lines.append(f"  {result + text:<60}; {comment}" if comment else f"  {result}{text}")
    return "\n".join(lines) + "\n"
