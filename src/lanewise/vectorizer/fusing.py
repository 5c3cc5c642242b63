"""Decides which multiplications fuse with an addition, once, in the optimized IR's text.

Left to the code generator, that would depend on unrolling and on the layout, and a kernel's last
bits would change with how it happened to be compiled.
"""

from __future__ import annotations

import re
from collections import Counter

_NAME = r"%[-\w.$]+"
_OPERAND = r"(splat \(.*?\)|<.*?>|[^\s,]+)"
_OPERATION = re.compile(
    rf"^  ({_NAME}) = (fmul|fadd|fsub) (?:\w+ )*?(?:contract|fast) (?:afn )?"
    rf"(<\d+ x \w+>|\w+) {_OPERAND}, {_OPERAND}(.*)$",
    re.MULTILINE,
)
_SWAPPED = re.compile(rf" = cmpxchg .*, i\d+ ({_NAME}) ")
_CAST = re.compile(rf"^  ({_NAME}) = bitcast \w+ ({_NAME}) ", re.MULTILINE)


def fuse(ir: str, *, has_fma: bool) -> str:
    functions = re.compile(r"^define .*?^}", re.MULTILINE | re.DOTALL)
    return functions.sub(
        lambda f: (_fuse(f[0]) if has_fma else f[0]).replace(" contract ", " "), ir
    )


def _fuse(function: str) -> str:
    """A product is fused if nothing but sums use it, so that it need not be computed as well."""
    operations = list(_OPERATION.finditer(function))
    mentions = Counter(re.findall(_NAME, function))
    summed = Counter(found[i] for found in operations if found[2] != "fmul" for i in (4, 5))
    products = {
        found[1]: (found[4], found[5])
        for found in operations
        if found[2] == "fmul" and mentions[found[1]] == summed[found[1]] + 1
    }
    swapped = set(_SWAPPED.findall(function))  # those stay sums, for retries.py
    atomic = {source for cast, source in _CAST.findall(function) if cast in swapped}
    places = {name: place for place, name in enumerate(products)}

    def rewrite(found: re.Match[str]) -> str:
        result, op, kind, left, right, rest = found.groups()
        if op == "fmul" or result in atomic or not (left in products or right in products):
            return found[0]
        first = left in products
        if first and right in products and summed[left] > 1:  # all its sums must choose alike
            first = places[left] <= places[right]
        terms = [*products[left], right] if first else [*products[right], left]
        negation = ""
        if op == "fsub":
            at, name = 2 if first else 0, f"%minus.{result[1:]}"
            negation, terms[at] = f"  {name} = fneg {kind} {terms[at]}{rest}\n", name
        listed = ", ".join(f"{kind} {term}" for term in terms)
        return f"{negation}  {result} = call {kind} @llvm.fma({listed}){rest}"

    return _OPERATION.sub(rewrite, function)
