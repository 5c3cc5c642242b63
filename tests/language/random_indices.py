"""Random kernels whose plain Python is their oracle, for what the compiler assumes and guesses."""

import random


def _number(rng, names, depth):
    if not depth or rng.random() < 0.2:
        return rng.choice([*names, *names, "len(a)", "1", "2", "7"])
    x, y = (_number(rng, names, depth - 1) for _ in "xy")
    return rng.choice(
        [
            *(f"({x} {symbol} {y})" for symbol in ("+", "+", "-", "-", "*", "//", "%", "&")),
            *(f"({x} {step})" for step in ("// 3", ">> 1", "* 3", "<< 2", "* -2", "* 4000", "- 1")),
            *(f"{name}({x}, {y})" for name in ("min", "max")),
            f"(-{x})",
            f"({x} if i & 1 else {y})",
            f"int(a[i % len(a)] * 0.75 * {x})",
        ]
    )


def on_sizes(seed):
    """`program(a, out, n, m, i)`: index arithmetic under guards and in loops."""
    rng, names, lines = random.Random(seed), ["i", "n", "m"], ["total = 0"]
    for level in range(rng.randint(1, 3)):
        indent, name = "    " * level, f"k{level}"
        x, y = _number(rng, names, 1), _number(rng, names, 1)
        if rng.random() < 0.4:
            ends = f"{rng.choice(['0', '0', 'i', 'n'])}, {rng.choice(['n', 'len(a)'])}"
            ends = rng.choice([ends, ends, "i - n, i + 2", "n, n - i + 3"])
            lines.append(f"{indent}for {name} in range({ends}, {rng.choice([1, 2, 3, -1])}):")
        else:
            lines.append(f"{indent}if {rng.choice(['i', x])} {rng.choice(['<', '<=', '>='])} {y}:")
            lines.append(f"{indent}    {name} = {_number(rng, names[:3], 1)}")
        names.append(name)
    step = rng.choice(["total = total % 1000003 + {}", "total -= {} & 255", "total += {} % 99999"])
    lines.append(f"{indent}    {step.format(_number(rng, names, 2))}")
    lines.append(f"{indent}    total += int(a[{_number(rng, names, 2)}]) // 2 & 127")
    return _function("a, out, n, m, i", [*lines, "out[i] = total"])


def on_rows(seed):
    """`program(a, b, i)`: reads and writes short rows, which may be the same memory."""
    rng = random.Random(seed)

    def element(k=None):
        row = rng.choice(["p[", "p[", "a[i, ", "q[", "b[i, ", "a[i ^ 1, "])
        return f"{row}{k or rng.choice(['0', '1', '2', '-1', 'i % 3'])}]"

    def statement(depth):
        kind = rng.choice(["=", "=", "+=", "x", "x", *["if", "for", "return", "swap"] * depth])
        if kind == "if":
            return [f"if {element()} & 1:", *("    " + line for line in statement(0))]
        if kind == "for":
            return ["for k in range(3):", f"    {element('k')} += {element('k')}"]
        if kind == "return":
            return [f"if {element()} % 7 == 0:", "    return"]
        if kind == "swap":
            return ["p, q = q, p"]
        if kind == "x":
            return [f"x = {element()} - {element()}"]
        return [f"{element()} {kind} x + {element()}"]

    lines = [line for _ in range(rng.randint(2, 7)) for line in statement(1)]
    return _function("a, b, i", ["p, q, x = a[i], b[i], 1", *lines])


def _function(parameters, lines):
    text = "\n    ".join([f"def program({parameters}):", *lines])
    exec(text, scope := {})
    return scope["program"], text
