"""OpenCL C's number types, and how one definition is written out for each of them."""

import re
from dataclasses import dataclass

BITS = {"char": 8, "short": 16, "int": 32, "long": 64}
SIGNED = tuple(BITS)
UNSIGNED = tuple(f"u{name}" for name in SIGNED)
INTEGERS = SIGNED + UNSIGNED
FLOATS = ("float", "double")
NUMBERS = INTEGERS + FLOATS
BITS |= {f"u{name}": bits for name, bits in BITS.items()} | {"float": 32, "double": 64}

WIDTHS = (1, 2, 3, 4, 8, 16)
# An unqualified pointer is private in OpenCL C 1.2 and generic in 2.0.
WRITABLE_SPACES = ("", "__global", "__local")
SPACES = (*WRITABLE_SPACES, "__constant")


def vector(element: str, width: int) -> str:
    return element if width == 1 else f"{element}{width}"


def limits(integer: str) -> tuple[int, int]:
    count = 1 << BITS[integer]
    return (0, count - 1) if integer in UNSIGNED else (-count // 2, count // 2 - 1)


def halves(width: int) -> list[tuple[str, int]]:
    """The swizzles that cut a vector in two, each with its width."""
    return [("s01", 2), ("s2", 1)] if width == 3 else [("lo", width // 2), ("hi", width // 2)]


def function(result: str, name: str, parameters: str, body: str) -> str:
    """A definition. A body with no semicolon is the expression to return."""
    statements = body if ";" in body else f"return {body};"
    return f"__LW_BUILTIN {result} {name}({parameters}) {{ {statements} }}"


@dataclass(frozen=True)
class Generic:
    """What the specification calls gentype: one element type at one width."""

    element: str
    width: int

    def fill(self, template: str) -> str:
        """Replaces `$T` and its relatives with the names of types."""
        bits = BITS[self.element]
        signed = SIGNED[bits.bit_length() - 4]
        wider = SIGNED[min(bits.bit_length() - 3, 3)]
        elements = {
            "T": self.element,
            "I": signed,  # and U: the integers of the same size
            "U": f"u{signed}",
            "N": "int",
            "R": "int" if self.width == 1 else signed,  # what a comparison gives
            "W": f"u{wider}" if self.element in UNSIGNED else wider,
        }
        names = {key: vector(element, self.width) for key, element in elements.items()}
        names |= {"S": self.element, "B": str(bits)}
        return re.sub(r"\$([A-Z])", lambda match: names[match[1]], template)
