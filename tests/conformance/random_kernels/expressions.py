"""Random expressions: indices, whose range is known, and values, whose arithmetic wraps."""

from dataclasses import dataclass, replace
from random import Random

REACH = 1 << 14  # an input has 2 * REACH elements, and `mid_NAME` points at the middle one
INTEGERS = ("i8", "u8", "i16", "u16", "i32", "i32", "i32", "u32", "u32", "u32", "i64", "u64")
INPUTS = ("u8", "i16", "i32", "u64", "f32")
FIELDS = ("a", "b", "c", "d[0]", "d[1]")  # of the struct Record
EDGES = ("0x7fffffff", "0x80000000u", "0xffffffffu", "0x9e3779b97f4a7c15ull", "(-1)", "255")


@dataclass(frozen=True)
class Index:
    """An `int` expression that lies in low..high."""

    text: str
    low: int
    high: int
    uniform: bool = False  # the same in all threads of a block

    def __str__(self):
        return self.text


@dataclass(frozen=True)
class Scope:
    """What an expression may read."""

    indices: tuple[Index, ...]
    variables: tuple[str, ...] = ()
    uniforms: tuple[str, ...] = ()  # variables that are the same in all threads of a block
    arrays: tuple[tuple[str, int], ...] = ()  # (access with {} for the index, length)
    functions: tuple[str, ...] = ()
    inputs: bool = True

    def uniform(self):
        indices = tuple(index for index in self.indices if index.uniform)
        arrays = tuple(array for array in self.arrays if array[0].startswith("shared"))
        return replace(self, indices=indices, variables=(), arrays=arrays)


class Expressions:
    def __init__(self, random: Random):
        self.random = random

    def pick(self, *options):
        return self.random.choice(options)

    def chance(self, probability):
        return self.random.random() < probability

    def index(self, scope, depth=2):
        """An index in -REACH..REACH - 1."""
        if depth <= 0 or self.chance(0.15):
            return self.random.choice(scope.indices)
        form = self.pick(*[self._affine] * 3, self._bent, self._bent, self._wrapped, self._loaded)
        index = form(self.index(scope, depth - 1), scope, depth - 1)
        if index.low < -REACH or index.high >= REACH:
            return Index(f"({index} % 1021)", -1020, 1020)
        return index

    def _affine(self, a, scope, depth):
        c = self.pick(1, 1, 2, 3, 4, 5, 8, 17, 32)
        b = self.index(scope, depth) if self.chance(0.6) else Index(str(c), c, c)
        factor = self.pick(Index(str(c), c, c), self.random.choice(scope.uniform().indices))
        ends = [x * y for x in (a.low, a.high) for y in (factor.low, factor.high)]
        return self.pick(
            Index(f"({a} + {b})", a.low + b.low, a.high + b.high),
            Index(f"({a} - {b})", a.low - b.high, a.high - b.low),
            Index(f"({b} - {a})", b.low - a.high, b.high - a.low),
            Index(f"({a} * {factor})", min(ends), max(ends)),
            Index(f"({a} * {factor} + {b})", min(ends) + b.low, max(ends) + b.high),
        )

    def _bent(self, a, scope, depth):
        c, shift = self.pick(1, 2, 3, 4, 7, 8, 16, 31, 32, 48, 64), self.random.randint(1, 6)
        b = self.index(scope, depth)
        low, high = min(a.low, b.low), max(a.high, b.high)
        ones = (1 << max(-a.low, a.high, c).bit_length()) - 1
        floor = 0 if a.low >= 0 else ~ones
        return self.pick(
            Index(f"({a} / {c})", int(a.low / c), int(a.high / c)),
            Index(f"({a} % {c})", 0 if a.low >= 0 else 1 - c, c - 1),
            Index(f"({a} / m)", min(a.low, 0), max(a.high, 0)),
            Index(f"({a} % m)", min(a.low, 0), max(a.high, 0)),
            Index(f"({a} >> {shift})", a.low >> shift, a.high >> shift),
            Index(f"({a} & {c})", 0, c),
            Index(f"({a} & ~{c})", floor, ones),
            Index(f"({a} ^ {c})", floor, ones),
            Index(f"({a} | {c})", floor, ones),
            Index(f"min({a}, {b})", low, min(a.high, b.high)),
            Index(f"max({a}, {b})", max(a.low, b.low), high),
            Index(f"min(max({a} - 1, 0), {c})", 0, c),
            Index(f"({self.condition(scope, 0)} ? {a} : {b})", low, high),
        )

    def _wrapped(self, a, scope, depth):
        """Forms that are affine in most lanes, until they wrap round in the midst of a warp."""
        c = self.random.randint(1, 40)
        return self.pick(
            Index(f"(int)(u8)({a} - {c})", 0, 255),
            Index(f"(int)(i8)({a} + {128 - c})", -128, 127),
            Index(f"((i16)({a} + {32768 - c}) / 4)", -8192, 8191),
            Index(f"(int)(((u32){a} - {c}u) % 1000u)", 0, 999),
            Index(f"(int)(((u32){a} - {c}u) >> 22)", 0, 1023),
            Index(f"(int)((u64)((u32){a} - {c}u) % 1001)", 0, 1000),
            Index(f"(int)((i64)(i32)({2**31 - c}u + {a}) % 1001)", -1000, 1000),
        )

    def _loaded(self, a, scope, depth):
        if scope.inputs and self.chance(0.6):
            return Index(f"(int)mid_u8[{a}]", 0, 255)
        return Index(f"(int)({self.value(scope, depth)} & 63)", 0, 63)

    def below(self, scope, length, depth=2):
        """The text of an index in 0..length - 1."""
        a = self.index(scope, depth)
        if a.high - a.low < length:
            return f"{a} - ({a.low})" if a.low < 0 or a.high >= length else a.text
        return self.pick(
            f"(u32){a} % {length}",
            f"min(max({a}, 0), {length - 1})",
            f"{a} & {(1 << length.bit_length() - 1) - 1}",
        )

    def load(self, scope, depth):
        """A read of an input, as an integer. Some touch the very ends of their allocation."""
        name, a, c = self.pick(*INPUTS), self.index(scope, depth + 1), self.random.randint(1, 70)
        last = 2 * REACH - 1
        text = self.pick(
            f"mid_{name}[{a}]",
            f"mid_{name}[{a}]",
            f"mid_{name}[(i64){a}]",
            f"in_{name}[(u32){a} + {REACH}u]",
            f"in_{name}[(u64){a} + {REACH}]",
            f"({a} >= {c} ? in_{name}[{a} - {c}] : 0)",
            f"({a} < {c} ? in_{name}[{last + 1 - c} + {a}] : 0)",
            f"((u32){a} - {c}u <= {last}u ? in_{name}[(u32){a} - {c}u] : 0)",
            f"in_{name}[min({a} + {last - c}, {last})]",
            f"in_{name}[max({a} - {c}, 0)]",
            f"((const u8 *)mid_i32)[{a}]",
            f"in_{name}[{self.pick(0, c, last - 255)} + ({self._table_index(scope, depth)})]",
            f"{self.pick('table_u8', 'table_i32')}[{self.below(scope, 24, depth + 1)}]",
            f"mid_record[{a}].{self.pick(*FIELDS)}",
            f"({self.condition(scope, 0)} ? mid_i32 : (const i32 *)mid_u64)[{a}]",
        )
        return f"(i32){text}" if "f32" in text else text

    def _table_index(self, scope, depth):
        value = self.value(scope, depth)
        return self.pick(
            f"(u8){value}", f"{value} & {self.pick(3, 15, 31, 63)}", f"(u32){value} % 10"
        )

    def value(self, scope, depth=2):
        """An integer of any type."""
        if depth <= 0 or self.chance(0.1):
            return self._leaf(scope)
        if scope.inputs and self.chance(0.2):
            return self.load(scope, depth - 1)
        if scope.arrays and self.chance(0.25):
            access, length = self.random.choice(scope.arrays)
            return access.format(self.below(scope, length, depth))
        a, b = self.value(scope, depth - 1), self.value(scope, depth - 1)
        if scope.functions and self.chance(0.1):
            return f"{self.random.choice(scope.functions)}({a}, {b})"
        kind = self.pick(*INTEGERS)
        wide, bits = ("u64", 63) if kind.endswith("64") else ("u32", 31)
        a, b, shift = f"({kind}){a}", f"({kind}){b}", self.random.randint(1, bits)
        return self.pick(
            *[f"({kind})(({wide}){a} {operator} ({wide}){b})" for operator in "++-*^&|"],
            f"({kind})(({wide}){a} << {self.pick(shift, f'({b} & {bits})')})",
            f"({a} >> {self.pick(shift, f'({b} & {bits})')})",
            f"({a} {self.pick('/', '%')} {self.pick(2, 3, 10, 16, 255)})",
            f"({b} > 0 ? {a} {self.pick('/', '%')} {b} : 1)",
            f"({a} < {b} ? {a} : {b})",
            f"({self.condition(scope, depth - 1)} ? {a} : {b})",
            f"{self.pick('__popc', '__clz')}((u32){a})",
            f"(i32)((float)(i16){a} / ((float)(u8){b} + 0.5f))",
        )

    def _leaf(self, scope):
        names = scope.variables + scope.uniforms
        if names and self.chance(0.55):
            return self.random.choice(names)
        if self.chance(0.7):
            return self.index(scope, 0).text
        return self.pick(str(self.random.randint(0, 9)), self.pick(*EDGES))

    def condition(self, scope, depth=1):
        if depth > 0 and self.chance(0.25):
            a, b = self.condition(scope, depth - 1), self.condition(scope, depth - 1)
            return f"({a} {self.pick('&&', '||', '!=')} {b})"
        if self.chance(0.45):
            value = self.value(scope, depth)
            return self.pick(f"(({value} & {self.pick(1, 3, 6)}) != 0)", f"((u32){value} % 5 == 1)")
        a = self.index(scope, depth)
        limit = self.pick(self.random.randint(a.low, a.high), self.index(scope, 0))
        return f"({a} {self.pick('<', '<', '<', '<=', '>', '>=', '==', '!=')} {limit})"
