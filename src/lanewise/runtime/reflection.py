"""Learns the types of CUDA C++ kernels and variables from whichever compiler builds them.

A few templates, appended to the source, spell a type as a list of numbers. A variable that is
instantiated on that list has the numbers in its symbol, and a back end can tell us symbols.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from lanewise.backends.interface import Parameter, Source

_SCALARS = {"bool": "?", "float": "f", "double": "d", "__half": "e"}
_SCALARS |= {"signed char": "b", "short": "h", "int": "i", "long long": "q"}
_SCALARS |= {"unsigned char": "B", "unsigned short": "H", "unsigned": "I"}
_SCALARS |= {"unsigned long long": "Q", "long": "q", "unsigned long": "Q", "char": "b"}
_VECTORS = {"char": "b", "short": "h", "int": "i", "long": "q", "longlong": "q"}
_VECTORS |= {"u" + name: code.upper() for name, code in _VECTORS.items()}
_VECTORS |= {"float": "f", "double": "d"}

_KNOWN = [(name, code, 1) for name, code in _SCALARS.items()] + [
    ("__half2", "e", 2),
    ("dim3", "I", 3),
]
_KNOWN += [(f"{name}{n}", code, n) for name, code in _VECTORS.items() for n in (1, 2, 3, 4)]

# Every name here is reserved, so that the user's macros cannot reach it. A parameter is
# {is a pointer, is const, type code, lanes, size, alignment}, and a variable adds its extents.
_TEMPLATES = """
#line 1 "<lanewise>"
#undef float
#undef double
#undef int
#pragma nv_diag_suppress 1444
struct __half; struct __half2;
namespace __lw_types {
template <unsigned long long...> struct __list { typedef __list __type; };
template <class...> struct __join : __list<> {};
template <unsigned long long... _A> struct __join<__list<_A...>> : __list<_A...> {};
template <unsigned long long... _A, unsigned long long... _B, class... _R>
struct __join<__list<_A...>, __list<_B...>, _R...> : __join<__list<_A..., _B...>, _R...> {};

template <class _T, class = char> struct __sized : __list<0, 1> {};
template <class _T>
struct __sized<_T, decltype(char(sizeof(_T)))> : __list<sizeof(_T), alignof(_T)> {};
template <> struct __sized<void> : __list<0, 1> {};
template <class _T, bool = __is_enum(_T)> struct __coded : __list<0, 1> {};
template <class _T> struct __coded<_T, true> : __coded<__underlying_type(_T)> {};
%s
template <class _T> struct __coded<_T *, false> : __coded<unsigned long long> {};
template <class _T, int _C = 0> struct __element
    : __join<__list<_C>, typename __coded<_T>::__type, typename __sized<_T>::__type> {};
template <class _T, int _C> struct __element<const _T, _C> : __element<_T, 1> {};
template <class _T, int _C> struct __element<volatile _T, _C> : __element<_T, _C> {};
template <class _T, int _C> struct __element<const volatile _T, _C> : __element<_T, 1> {};
template <class _T> struct __shaped : __list<> { typedef _T __item; };
template <class _T, decltype(sizeof 0) _N> struct __shaped<_T[_N]>
    : __join<__list<_N>, typename __shaped<_T>::__type> {
    typedef typename __shaped<_T>::__item __item;
};
template <class _T> struct __parameter : __join<__list<0>, typename __element<_T>::__type> {};
template <class _T> struct __parameter<_T *>
    : __join<__list<1>, typename __element<typename __shaped<_T>::__item>::__type> {};
template <class _T> struct __parameter<_T &> : __parameter<_T *> {};

template <class> struct __of;
template <class _T> struct __of<_T *>
    : __join<__list<0>, typename __parameter<_T *>::__type, typename __shaped<_T>::__type> {};
template <class _R, class... _P> struct __of<_R (*)(_P...)>
    : __join<__list<1>, typename __parameter<_P>::__type...> {};
template <class _R, class... _P> struct __of<_R (*)(_P...) noexcept> : __of<_R (*)(_P...)> {};
}
template <class> __device__ char __lw_type;
""" % "\n".join(  # noqa: UP031 - C++ is full of braces
    f"template <> struct __coded<{name}> : __list<{ord(code)}, {lanes}> {{}};"
    for name, code, lanes in _KNOWN
)

_NAME = re.compile(r"(::)?[^\W\d][\w:]*(\s*<[\w\s:<>,*&()\[\]+\-.'|^~!=%]*>)?")
_TOKEN = re.compile(
    r"""//[^\n]* | /\*.*?(?:\*/|\Z) | "(?:\\.|[^"\\\n])*"? | ^[ \t]*\#(?:\\\r?\n|[^\n])*
      | (\w+ | [{}();=\[,])""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


class Variable(NamedTuple):
    element: Parameter
    shape: tuple[int, ...]


def is_name(name: object) -> bool:
    """Whether it is a C++ name, perhaps with template arguments, and so safe to put in source."""
    return isinstance(name, str) and bool(_NAME.fullmatch(name)) and "\n" not in name


def asking_about(source: Source, names: Sequence[str]) -> Source:
    """The source with what `describe` needs to know these names."""
    if not names:
        return source
    expressions = tuple(expression for name in names for expression in (name, _probe(name)))
    return source._replace(text=source.text + "\n" + _TEMPLATES, expressions=expressions)


def describe(symbols: Mapping[str, str], name: str) -> list[Parameter] | Variable:
    """A kernel's parameters, or a variable's type."""
    is_kernel, *numbers = map(int, re.findall(r"Ly(\d+)E", symbols[_probe(name)]))
    if is_kernel:
        return [_parameter(*numbers[i : i + 6]) for i in range(0, len(numbers), 6)]
    return Variable(_parameter(*numbers[:6]), tuple(numbers[6:]))


def _probe(name: str) -> str:
    return f"__lw_type<__lw_types::__of<decltype(&{name})>::__type>"


def _parameter(pointer: int, const: int, code: int, lanes: int, size: int, align: int) -> Parameter:
    dtype = np.dtype(chr(code)) if code else None
    return Parameter("pointer" if pointer else "value", dtype, lanes, size, align, bool(const))


def likely_names(text: str) -> dict[str, tuple[str, ...]]:
    """The kernels and variables that the text seems to declare, with their parameters' names.

    Asking about these in the first compile saves a second. A wrong guess costs only time.
    """
    found: dict[str, tuple[str, ...]] = {}
    repeated = set()
    for scope, words in _declarations(text):
        if {"template", "typedef", "using", "__shared__"} & {*words}:
            continue
        if "__global__" in words:
            calls = [i for i in range(1, len(words)) if words[i] == "("]
            calls = [i for i in calls if words[i - 1] != "(" and not words[i - 1].startswith("__")]
            if calls and words[-1] == "{":
                name = "::".join([*scope, words[calls[0] - 1]])
                repeated |= {name} & {*found}
                found[name] = _parameter_names(words[calls[0] + 1 :])
        elif {"__device__", "__constant__", "__managed__"} & {*words}:
            end = next(i for i, word in enumerate(words) if word in "{}();=[,")
            if words[end] in ";=[," and "operator" not in words and "(" not in words[:end]:
                found["::".join([*scope, words[end - 1]])] = ()
    return {name: found[name] for name in found if name not in repeated and is_name(name)}


def _declarations(text: str) -> Iterator[tuple[list[str], list[str]]]:
    """The words of each declaration outside any body, up to its `;` or `{`, and its namespace."""
    scopes: list[list[str] | None] = []  # None for a body
    words: list[str] = []
    for word in filter(None, _TOKEN.findall(text)):
        words.append(word)
        if word not in "{};":
            continue
        if word == "}":
            del scopes[-1:]
        elif word == "{" and "namespace" in words:
            scopes.append(words[words.index("namespace") + 1 : -1])
        elif words == ["extern", "{"]:
            scopes.append([])
        else:
            if None not in scopes:
                yield [name for scope in scopes for name in scope or ()], words
            scopes += [None] * (word == "{")
        words = []


def _parameter_names(words: list[str]) -> tuple[str, ...]:
    inside = " ".join(words[: words.index(")")]) if ")" in words else "("
    parts = [part.split("[")[0].split("=")[0].split() for part in inside.split(",")]
    return () if "(" in inside else tuple(part[-1] if part[1:] else "" for part in parts)
