"""Accumulates the text of one LLVM function."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import NamedTuple

from lanewise.ir.types import bits, signed

LIKELY, UNLIKELY, NONTEMPORAL = ", !prof !0", ", !prof !1", ", !nontemporal !2"
UNPREDICTABLE = ", !unpredictable !3"
METADATA = """
!0 = !{!"branch_weights", i32 2000, i32 1}
!1 = !{!"branch_weights", i32 1, i32 2000}
!2 = !{i32 1}
!3 = !{}
"""


class Reg(NamedTuple):
    """An operand in the output: a scalar if `lanes` is 0, else a vector."""

    element: str
    lanes: int
    name: str

    @property
    def type(self) -> str:
        return type_name(self.element, self.lanes)

    def __str__(self) -> str:
        return f"{self.type} {self.name}"

    def constant(self, value: int | str) -> Reg:
        """A constant of the same type."""
        return constant(self.element, value, self.lanes)


def type_name(element: str, lanes: int) -> str:
    return f"<{lanes} x {element}>" if lanes else element


def constant(element: str, value: int | str, lanes: int = 0) -> Reg:
    if isinstance(value, int) and element[0] == "i":
        value = ("false", "true")[value & 1] if element == "i1" else signed(value, bits(element))
    elif isinstance(value, int):
        value = f"{value}.0"
    return Reg(element, lanes, f"splat ({element} {value})" if lanes else str(value))


def sequence(element: str, values: Sequence[int]) -> Reg:
    return Reg(element, len(values), f"<{', '.join(f'{element} {value}' for value in values)}>")


TRUE, FALSE = constant("i1", 1), constant("i1", 0)


class Writer:
    """Reuses any pure instruction that was already written in an enclosing scope."""

    def __init__(self) -> None:
        self.prologue: list[str] = []
        self.lines: list[str] = []
        self.numbers = count()
        self.block = "start"
        self.memo: dict[Hashable, Reg] = {}
        self.early_memo: dict[Hashable, Reg] = {}

    def text(self, head: str) -> str:
        return "\n".join(
            [head + " {", *self.prologue, "br label %start", "start:", *self.lines, "}\n"]
        )

    def do(self, text: str) -> None:
        self.lines.append(text)

    def new(self, element: str, lanes: int, text: str) -> Reg:
        name = f"%v{next(self.numbers)}"
        self.lines.append(f"{name} = {text}")
        return Reg(element, lanes, name)

    def pure(self, element: str, lanes: int, text: str) -> Reg:
        if text not in self.memo:
            self.memo[text] = self.new(element, lanes, text)
        return self.memo[text]

    def early(self, element: str, text: str, key: Hashable = None) -> Reg:
        """A scalar computed once, on entry to the function."""
        if (key or text) not in self.early_memo:
            self.early_memo[key or text] = Reg(element, 0, f"%v{next(self.numbers)}")
            self.prologue.append(f"{self.early_memo[key or text].name} = {text}")
        return self.early_memo[key or text]

    def variable(self, kind: str, key: Hashable = None) -> Reg:
        """Stack space. LLVM turns it into SSA values where it can."""
        return self.early("ptr", f"alloca {kind}, align 64", key or object())

    def forget(self, mark: int) -> None:
        """Leave the scopes entered since the memo had `mark` entries."""
        while len(self.memo) > mark:
            self.memo.popitem()

    @contextmanager
    def scope(self) -> Iterator[None]:
        mark = len(self.memo)
        yield
        self.forget(mark)

    def label(self) -> str:
        return f"b{next(self.numbers)}"

    def begin(self, label: str) -> None:
        self.block = label
        self.lines.append(f"{label}:")

    def jump(self, label: str) -> None:
        self.lines.append(f"br label %{label}")

    def branch(self, condition: Reg, true: str, false: str, hint: str = "") -> None:
        self.lines.append(f"br {condition}, label %{true}, label %{false}{hint}")

    @contextmanager
    def when(self, condition: Reg, hint: str = "", *, returns: bool = True) -> Iterator[None]:
        inside, after = self.label(), self.label()
        self.branch(condition, inside, after, hint)
        self.begin(inside)
        with self.scope():
            yield
        if returns:
            self.jump(after)
        self.begin(after)

    def choose(
        self,
        condition: Reg,
        usual: Callable[[], Sequence[Reg]],
        rare: Callable[[], Sequence[Reg]],
        hint: str = LIKELY,
    ) -> Sequence[Reg]:
        """The results of `usual` if `condition` holds, else those of `rare`."""
        if condition in (TRUE, FALSE):
            return usual() if condition == TRUE else rare()
        labels, after, ends = (self.label(), self.label()), self.label(), []
        self.branch(condition, *labels, hint)
        for label, arm in zip(labels, (usual, rare), strict=True):
            self.begin(label)
            with self.scope():
                ends.append((arm(), self.block))
            self.jump(after)
        self.begin(after)
        (first, a), (second, b) = ends
        return [
            self.new(x.element, x.lanes, f"phi {x.type} [{x.name}, %{a}], [{y.name}, %{b}]")
            for x, y in zip(first, second, strict=True)
        ]

    @contextmanager
    def loop(self, initial: Reg, step: Callable[[Reg], Reg], end: Reg) -> Iterator[Reg]:
        """Runs at least once, and until `step` gives `end`."""
        before, head, after = self.block, self.label(), self.label()
        self.jump(head)
        self.begin(head)
        state, at = self.new(initial.element, 0, ""), len(self.lines) - 1
        with self.scope():
            yield state
            following = step(state)
            self.lines[at] += (
                f"phi {state.type} [{initial.name}, %{before}], [{following.name}, %{self.block}]"
            )
            self.branch(self.compare("ne", following, end), head, after)
        self.begin(after)

    @contextmanager
    def repeat(self, times: Reg) -> Iterator[Reg]:
        if times.name == "1":
            yield times.constant(0)
        else:
            with self.loop(
                times.constant(0), lambda i: self.binary("add nuw nsw", i, 1), times
            ) as index:
                yield index

    def binary(self, op: str, left: Reg, right: Reg | int) -> Reg:
        if isinstance(right, int):
            if right == (op in ("mul", "udiv")) and op in ("add", "mul", "udiv"):
                return left
            right = left.constant(right)
        return self.pure(left.element, left.lanes, f"{op} {left}, {right.name}")

    def compare(self, predicate: str, left: Reg, right: Reg | int | str) -> Reg:
        right = right if isinstance(right, Reg) else left.constant(right)
        kind = "icmp" if left.element[0] == "i" else "fcmp"
        return self.pure("i1", left.lanes, f"{kind} {predicate} {left}, {right.name}")

    def select(self, condition: Reg, true: Reg, false: Reg, hint: str = "") -> Reg:
        if condition == condition.constant(1):
            return true
        return self.pure(true.element, true.lanes, f"select {condition}, {true}, {false}{hint}")

    def clamp(self, value: Reg, low: Reg | int, high: Reg | int) -> Reg:
        low, high = (value.constant(n) if isinstance(n, int) else n for n in (low, high))
        return self.intrinsic("smin", value, self.intrinsic("smax", value, value, low), high)

    def both(self, *conditions: Reg) -> Reg:
        """Their conjunction. Poison in a later one does no harm where an earlier one is false."""
        total, *rest = [c for c in dict.fromkeys(conditions) if c != c.constant(1)] or [
            *conditions,
            TRUE,
        ][:1]
        for condition in rest:
            total = self.select(total, condition, total.constant(0))
        return total

    def convert(self, op: str, value: Reg, element: str) -> Reg:
        if value.element == element:
            return value
        return self.pure(element, value.lanes, f"{op} {value} to {type_name(element, value.lanes)}")

    def resize(self, value: Reg, element: str) -> Reg:
        return self.convert(
            "zext" if bits(value.element) < bits(element) else "trunc", value, element
        )

    def freeze(self, value: Reg) -> Reg:
        """The same value with no poison, which LLVM also does not look through."""
        return self.pure(value.element, value.lanes, f"freeze {value}")

    def reinterpret(self, value: Reg, element: str, lanes: int) -> Reg:
        return self.pure(element, lanes, f"bitcast {value} to {type_name(element, lanes)}")

    def intrinsic(self, name: str, like: Reg, *operands: Reg | str) -> Reg:
        """LLVM declares an intrinsic itself, and works out its overload."""
        listed = ", ".join(map(str, operands))
        return self.pure(like.element, like.lanes, f"call {like.type} @llvm.{name}({listed})")

    def offset(self, pointer: Reg, distance: Reg | int) -> Reg:
        if distance == 0:
            return pointer
        distance = constant("i64", distance) if isinstance(distance, int) else distance
        lanes = pointer.lanes or distance.lanes
        return self.pure("ptr", lanes, f"getelementptr i8, {pointer}, {distance}")

    def element(self, pointer: Reg, index: Reg, scale: int) -> Reg:
        """The address `index * scale` bytes on, for a scale that an instruction can apply."""
        return self.pure("ptr", index.lanes, f"getelementptr i{8 * scale}, {pointer}, {index}")

    def load(self, element: str, lanes: int, pointer: Reg, volatile: bool = False) -> Reg:
        kind = type_name(element, lanes)
        return self.new(element, lanes, f"load {'volatile ' * volatile}{kind}, {pointer}, align 1")

    def store(self, value: Reg, pointer: Reg, volatile: bool = False) -> None:
        self.lines.append(f"store {'volatile ' * volatile}{value}, {pointer}, align 1")

    def extract(self, vector: Reg, lane: Reg | int) -> Reg:
        lane = constant("i64", lane) if isinstance(lane, int) else lane
        return self.pure(vector.element, 0, f"extractelement {vector}, {lane}")

    def shuffle(self, vector: Reg, indices: Sequence[int], other: Reg | None = None) -> Reg:
        if list(indices) == list(range(vector.lanes)):
            return vector
        if vector.name.startswith("splat") and other is None:
            return vector._replace(lanes=len(indices))
        mask = (
            sequence("i32", indices) if any(indices) else f"<{len(indices)} x i32> zeroinitializer"
        )
        second = other or f"{vector.type} poison"
        return self.pure(vector.element, len(indices), f"shufflevector {vector}, {second}, {mask}")

    def splat(self, scalar: Reg, lanes: int) -> Reg:
        if scalar.name[0] != "%":
            return constant(scalar.element, scalar.name, lanes)
        return self.shuffle(self.build([scalar], lanes), [0] * lanes)

    def build(self, scalars: Sequence[Reg], lanes: int) -> Reg:
        vector = Reg(scalars[0].element, lanes, "poison")
        for i, scalar in enumerate(scalars):
            vector = self.pure(vector.element, lanes, f"insertelement {vector}, {scalar}, i64 {i}")
        return vector

    def concatenate(self, pieces: Sequence[Reg]) -> Reg:
        """Vectors of one length, joined. Their number is padded to a power of two."""
        while len(pieces) > 1:
            pairs = zip(pieces[::2], [*pieces[1::2], pieces[-1]], strict=False)
            pieces = [self.shuffle(a, range(2 * a.lanes), b) for a, b in pairs]
        return pieces[0]

    def cut(self, vector: Reg, length: int) -> list[Reg]:
        return [
            self.shuffle(vector, range(at, at + length)) for at in range(0, vector.lanes, length)
        ]

    def bits(self, mask: Reg) -> Reg:
        """A mask as an i64, with lane 0 in the lowest bit."""
        if mask == mask.constant(1):
            return constant("i64", (1 << max(mask.lanes, 1)) - 1)
        return self.resize(self.reinterpret(mask, f"i{mask.lanes}", 0), "i64")

    def any(self, mask: Reg) -> Reg:
        return (
            self.compare("ne", self.reinterpret(mask, f"i{mask.lanes}", 0), 0)
            if mask.lanes
            else mask
        )

    def all(self, mask: Reg) -> Reg:
        if mask == mask.constant(1):
            return TRUE
        return self.compare("eq", self.reinterpret(mask, f"i{mask.lanes}", 0), -1)

    def lowest(self, mask: Reg) -> Reg:
        """The first lane that is set; there must be one."""
        bits = self.bits(mask)
        return self.intrinsic("cttz", bits, bits, TRUE)
