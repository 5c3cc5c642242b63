"""Random integer programs that are both kernels and plain Python, which is their oracle."""

import importlib.util
import random

NAMES = ["a", "b", "c", "d"]
CONSTANTS = [0, 1, 2, 3, 5, 7, 8, 31, 100, -1, -2, -9, 2**15, 2**30, 2**31 - 1, -(2**31), 2**32 - 1]
# Every variable stays within 40 bits and every product within 62, so Python never outgrows 64.
CLAMP = 2**39


class Writer:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.counters = 0

    def atom(self, names):
        return self.random.choice([*names, *names, str(self.random.choice(CONSTANTS))])

    def number(self, names, depth=2):
        if not depth:
            return self.atom(names)
        x, y = self.number(names, depth - 1), self.number(names, self.random.randrange(depth))
        small = self.random.choice([1, 2, 3, 4, 6, 16, 255])
        return self.random.choice(
            [
                *(f"({x} {symbol} {y})" for symbol in "++--&|^"),
                *(f"({x} {symbol} {small})" for symbol in ("//", "%", "*", "// -", "% -")),
                *(f"({x} {symbol} ({y} or 3))" for symbol in ("//", "%")),
                *(f"{name}({x}, {y})" for name in ("min", "max")),
                *(f"{name}({x})" for name in ("abs", "-", "~", "twist")),
                f"({x} % 65536 * ({y} % 131071 - 999))",
                f"({x} >> ({y} & 63))",
                f"(({x} & 1023) << ({y} % 29))",
                f"({x} if {self.test(names, depth - 1)} else {y})",
                f"int(table[{x} % 14 - 7])",
                f"int(table[1:][::-1][{x} % 6])",
                f"(4, -1, {y})[{x} % 3]",
                f"len(range({x} % 50, {y} % 50, {self.random.choice([1, 3, -2])}))",
                f"int({self.test(names, depth - 1)})",
            ]
        )

    def test(self, names, depth=1):
        x, y, z = self.number(names, depth), self.atom(names), self.atom(names)
        first, second = self.random.choices(["<", "<=", ">", ">=", "==", "!="], k=2)
        tests = [f"{x} {first} {y}", f"{y} {first} {z}", f"{y} {first} {x} {second} {z}"]
        if depth:
            p, q = self.test(names, depth - 1), self.test(names, depth - 1)
            tests += [f"({p} and {q})", f"({p} or {q})", f"(not {p})"]
        return self.random.choice(tests)

    def block(self, names, depth, in_loop):
        lines = []
        for _ in range(self.random.randint(1, 3)):
            lines += self.statement(names, depth, in_loop)
        return ["    " + line for line in lines]

    def statement(self, names, depth, in_loop):
        target, other = self.random.sample(NAMES, 2)
        kinds = ["assign", "assign", "small", "swap", "count", "meet", "jump"]
        kind = self.random.choice(kinds + ["if", "if", "for", "while", "tuple"] * 2 * bool(depth))
        if kind == "assign":
            return [f"{target} = max(min({self.number(names)}, {CLAMP}), -{CLAMP})"]
        if kind == "small":
            return [f"{target} = {self.atom(names)}"]
        if kind == "swap":
            return [f"{target}, {other} = {other}, {target} + 1"]
        if kind == "count":
            return [
                f"{target} {self.random.choice(['+=', '-=', '//='])} {self.random.randint(1, 3)}"
            ]
        if kind == "meet":  # changes nothing, but makes some devices run the block in lockstep
            return ["meet()"]
        if kind == "jump":
            jumps = ["break", "continue"] * 2 * in_loop + ["return a, b, c, -d"]
            return [f"if {self.test(names)}:", "    " + self.random.choice(jumps)]
        otherwise = ["else:", *self.block(names, depth - 1, in_loop)] * (self.random.random() < 0.4)
        if kind == "if":
            return [f"if {self.test(names)}:", *self.block(names, depth - 1, in_loop), *otherwise]
        self.counters += 1
        k = f"k{self.counters}"
        body = self.block([*names, k], depth - 1, True)
        if kind == "while":
            return [
                f"{k} = 0",
                f"while {k} < 4 and {self.test(names)}:",
                f"    {k} += 1",
                *body,
                *otherwise,
            ]
        step = self.random.choice(["1", "2", "-1", f"{self.atom(names)} % 5 - 2 or 1"])
        items = f"range({self.atom(names)} % 5 - 1, {self.atom(names)} % 6 - 1, {step})"
        items = f"(3, {self.atom(names)})" if kind == "tuple" else items
        return [f"for {k} in {items}:", *body, *otherwise]

    def function(self, name):
        body = [line for _ in range(2) for line in self.block(NAMES, 2, False)]
        return [f"def {name}(a, b, c, d, table, meet):", *body, "    return a, b, c, d", ""]


def load(folder, seeds):
    """A module with the function `program<seed>(a, b, c, d, table, meet)` for each seed."""
    lines = ["def twist(x):", "    if x & 1:", "        return x // 3", "    return 7 - x", ""]
    for seed in seeds:
        lines += Writer(seed).function(f"program{seed}")
    path = folder / f"programs{seeds[0]}.py"
    path.write_text("\n".join(lines))
    spec = importlib.util.spec_from_file_location(path.stem, path)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return [getattr(module, f"program{seed}") for seed in seeds]
