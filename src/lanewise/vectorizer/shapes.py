"""How a value differs from lane to lane, and how each operation changes that.

A value's lanes within a row are its first lane plus constant `offsets`, or else it is VARYING.
A shape is either proved or a *guess*: `min(x + 1, width - 1)` follows x except at the image's edge.
A guess names the run-time test that confirms it, and code that uses one keeps a general path too.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, IntEnum
from functools import lru_cache
from typing import NamedTuple

from lanewise.ir.model import Instruction, Value, known, width
from lanewise.ir.types import is_integer, signed
from lanewise.vectorizer import ops
from lanewise.vectorizer.ranges import interval

_DEEPEST_GUESS = 32
_WIDEST_SPAN = 1 << 24


class Level(IntEnum):
    UNIFORM = 0  # the first lanes of all rows are equal
    ROW = 1
    VARYING = 2


class Test(Enum):
    OPERANDS = "its operands' tests"
    NO_WRAP = "no lane wraps round"
    CLAMP = "the bound is not reached"
    QUOTIENT = "all lanes have one quotient"
    COMPARE = "all lanes compare alike"
    ARM = "the arm with these offsets is chosen"
    LANES = "each lane is compared with the guess"


class Shape(NamedTuple):
    level: Level
    offsets: tuple[int, ...] = ()  # empty when they are all zero
    bits: int = 0  # this many low bits of the first lane are known...
    low: int = 0  # ...to be these
    depth: int = 0  # operations since the earliest guess; 0 if proved
    test: Test = Test.OPERANDS

    @property
    def varying(self) -> bool:
        return self.level is Level.VARYING

    @property
    def proved(self) -> bool:
        return self.level is not Level.VARYING and not self.depth

    @property
    def scalar(self) -> bool:
        """One value for each row."""
        return self.proved and not self.offsets

    @property
    def uniform(self) -> bool:
        return self.level is Level.UNIFORM and not self.depth and not self.offsets

    @property
    def span(self) -> tuple[int, int]:
        return (min(self.offsets), max(self.offsets)) if self.offsets else (0, 0)

    def __str__(self) -> str:
        steps = " + " + str(list(self.offsets[:4]))[:-1] + ", ...]" if self.offsets else ""
        return self.level.name.lower() + steps + (f" if {self.test.value}" if self.depth else "")


UNIFORM, VARYING = Shape(Level.UNIFORM), Shape(Level.VARYING)


@lru_cache(maxsize=4096)
def constant_shape(number: int | None, bits: int) -> Shape:
    return UNIFORM if number is None else Shape(Level.UNIFORM, (), bits, number % (1 << bits))


def meet(a: Shape, b: Shape) -> Shape:
    """What is known of a value that is all `a` or all `b`."""
    if a == b:
        return a
    if a.varying or b.varying or a.offsets != b.offsets:
        return VARYING
    bits = min(a.bits, b.bits, _trailing_zeros(a.low ^ b.low))
    return Shape(max(a.level, b.level), a.offsets, bits, a.low % (1 << bits), max(a.depth, b.depth))


def lane_guess(offsets: tuple[int, ...]) -> Shape:
    return Shape(Level.ROW, offsets, depth=1, test=Test.LANES)


def may_wrap(value: Value, shape: Shape, is_signed: bool) -> bool:
    """Whether the first lane plus an offset can overflow, as a signed or an unsigned number."""
    if not shape.offsets or _lane_bits(shape, width(value) - is_signed) is not None:
        return False
    (low, high), (least, most) = interval(value), shape.span
    narrow = high - low + most - least < 1 << width(value)
    return not (shape.proved and narrow and (is_signed or low >= 0))


def is_signed(inst: Instruction) -> bool:
    return (inst.name if inst.op == "icmp" else inst.op)[0] == "s" or inst.op == "ashr"


def arithmetic_shape(inst: Instruction, operands: Sequence[Shape]) -> Shape:
    level = max(shape.level for shape in operands)
    depth = max(shape.depth for shape in operands)
    if level is Level.VARYING or depth >= _DEEPEST_GUESS:
        return VARYING
    base = Shape(level, depth=depth and depth + 1)
    if not is_integer(inst.type):
        return VARYING if depth or any(shape.offsets for shape in operands) else base
    rule = _RULES.get(inst.op)
    shape = rule(inst, base, *operands) if rule else None
    if shape is None:
        return VARYING if any(shape.offsets for shape in operands) else base
    least, most = shape.span
    return shape if most - least < min(_WIDEST_SPAN, 1 << width(inst) - 1) else VARYING


def _trailing_zeros(number: int) -> int:
    return (number & -number).bit_length() - 1 if number else 128


def _made(inst: Instruction, base: Shape, lanes: Sequence[int], bits: int, low: int) -> Shape:
    """A shape whose lanes differ as `lanes` do."""
    size = width(inst)
    bits = max(min(bits, size), 0)
    offsets = _offsets(tuple(lanes), size)
    return Shape(base.level, offsets, bits, low % (1 << bits), base.depth)


@lru_cache(maxsize=4096)
def _offsets(lanes: tuple[int, ...], size: int) -> tuple[int, ...]:
    offsets = tuple(signed(lane - lanes[0], size) for lane in lanes)
    return offsets if any(offsets) else ()


def _guess(base: Shape, offsets: tuple[int, ...], test: Test) -> Shape:
    return Shape(base.level, offsets, depth=base.depth or 1, test=test)


def _lane_bits(shape: Shape, limit: int) -> list[int] | None:
    """Each lane's low bits, if the lanes differ in nothing but the known bits below `limit`."""
    bits = min(shape.bits, limit)
    low, (least, most) = shape.low % (1 << bits), shape.span
    if low + least < 0 or low + most >= 1 << bits:
        return None
    return [shape.low + offset for offset in shape.offsets or (0,)]


def _add(inst: Instruction, base: Shape, a: Shape, b: Shape) -> Shape:
    sign = 1 if inst.op == "add" else -1
    lanes = [sign * y for y in b.offsets] if b.offsets else list(a.offsets)
    if a.offsets and b.offsets:
        lanes = [x + y for x, y in zip(a.offsets, lanes, strict=True)]
    return _made(inst, base, lanes, min(a.bits, b.bits), a.low + sign * b.low)


def _multiply(inst: Instruction, base: Shape, a: Shape, b: Shape) -> Shape | None:
    if (factor := ops.constant_factor(inst)) is not None:
        lanes = [offset * factor for offset in a.offsets]
        return _made(inst, base, lanes, a.bits + _trailing_zeros(factor), a.low * factor)
    if a.offsets or b.offsets:
        return None
    zeros = [min(shape.bits, _trailing_zeros(shape.low)) for shape in (a, b)]
    return _made(inst, base, (), sum(zeros) if inst.op == "mul" else zeros[0], 0)


def _bitwise(inst: Instruction, base: Shape, a: Shape, b: Shape) -> Shape | None:
    apply: Callable[[int, int], int] = getattr(int, f"__{inst.op}__")
    bits, mask = min(a.bits, b.bits), known(inst.operands[1])
    left, right = _lane_bits(a, bits), _lane_bits(b, bits)
    if left is not None and right is not None:
        count = max(len(left), len(right))
        lanes = [apply(left[i % len(left)], right[i % len(right)]) for i in range(count)]
        if inst.op == "and" and mask is not None:
            bits = width(inst) if 0 <= mask < 1 << bits else max(bits, _trailing_zeros(mask))
        return _made(inst, base, lanes, bits, lanes[0])
    if inst.op == "xor" and mask == -1:
        return _made(inst, base, [-offset for offset in a.offsets], 0, 0)
    moving, still = (a, b) if a.offsets else (b, a)
    if still.offsets or (mask is not None and abs(mask) < 4 * len(moving.offsets)):
        return None
    if inst.op == "and" and mask is not None and mask & 1 == 0:
        return lane_guess(())
    return lane_guess(moving.offsets)


def _divide(inst: Instruction, base: Shape, a: Shape, b: Shape) -> Shape | None:
    """Also shifts to the right."""
    number, shift = known(inst.operands[1]), inst.op in ("lshr", "ashr")
    if shift and number is not None and 0 <= number < width(inst):
        if (lanes := _lane_bits(a, width(inst) - 1)) is not None:
            lanes = [lane >> number for lane in lanes]
            return _made(inst, base, lanes, min(a.bits, width(inst)) - number, lanes[0])
        number = 1 << number
    least, most = a.span
    if not a.offsets or b.offsets or (number is not None and number < 3 * (most - least)):
        return None
    return _guess(base, a.offsets if inst.op.endswith("rem") else (), Test.QUOTIENT)


def _extend(inst: Instruction, base: Shape, a: Shape) -> Shape:
    if inst.op != "trunc" and may_wrap(inst.operands[0], a, is_signed(inst)):
        return _guess(base, a.offsets, Test.NO_WRAP)._replace(bits=a.bits, low=a.low)
    return _made(inst, base, a.offsets, a.bits, a.low)


def _clamp(inst: Instruction, base: Shape, a: Shape, b: Shape) -> Shape | None:
    if bool(a.offsets) == bool(b.offsets):
        return None
    return _guess(base, a.offsets or b.offsets, Test.CLAMP)


def _compare(inst: Instruction, base: Shape, a: Shape, b: Shape) -> Shape | None:
    if bool(a.offsets) == bool(b.offsets):
        return base if a.offsets == b.offsets and inst.name in ("eq", "ne") else None
    bound = known(inst.operands[1])
    if bound is not None and inst.name not in ("eq", "ne"):
        bound += inst.name[1:] in ("gt", "le")
        if _lane_bits(a, min(_trailing_zeros(bound), width(inst) - 1)) is not None:
            return base  # the bound falls between rows
    return _guess(base, (), Test.COMPARE)


def _select(inst: Instruction, base: Shape, condition: Shape, a: Shape, b: Shape) -> Shape | None:
    if condition.offsets:
        return None
    if a.offsets != b.offsets:  # a mirrored edge has one arm that runs backwards
        return _guess(base, max(a.offsets, b.offsets), Test.ARM)
    return meet(a, b)._replace(level=base.level, depth=base.depth, test=Test.OPERANDS)


def _intrinsic(inst: Instruction, base: Shape, a: Shape, *others: Shape) -> Shape | None:
    return lane_guess(a.offsets) if inst.name == "abs" and a.offsets else None


_RULES: dict[str, Callable[..., Shape | None]] = {
    **dict.fromkeys(("add", "sub"), _add),
    **dict.fromkeys(("mul", "shl"), _multiply),
    **dict.fromkeys(("and", "or", "xor"), _bitwise),
    **dict.fromkeys((*ops.DIVISIONS, "lshr", "ashr"), _divide),
    **dict.fromkeys(("zext", "sext", "trunc"), _extend),
    **dict.fromkeys(ops.EXTREMES, _clamp),
    "icmp": _compare,
    "select": _select,
    "intrinsic": _intrinsic,
}
