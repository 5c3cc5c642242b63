"""Links the device code of several source files, where one uses what another defines."""

import re
from collections import Counter
from collections.abc import Sequence

from lanewise import cache
from lanewise.errors import CompileError

_NAME = r'@([\w.$]+|"[^"]+")'
_DEFINED = re.compile(rf"^(?:define ([^@]*){_NAME}\(|{_NAME} = (?!external )(\w*))", re.MULTILINE)
_DECLARED = re.compile(rf"^(?:declare [^@]*{_NAME}\(|{_NAME} = external )", re.MULTILINE)


def defined(ir: str) -> dict[str, str]:
    """The symbols that the IR defines, each with the words that give its linkage."""
    return {m[2] or m[3]: m[1] or m[4] or "" for m in _DEFINED.finditer(ir)}


def declared(ir: str) -> set[str]:
    """The symbols that the IR leaves to others."""
    return {match[1] or match[2] for match in _DECLARED.finditer(ir)}


def depend_on_each_other(sources: Sequence[str]) -> bool:
    """Whether any source uses a function or a variable of another."""
    wanted = set().union(*map(declared, sources))
    return any(wanted & defined(ir).keys() for ir in sources)


def private_name(symbol: str, number: int) -> str:
    """What `link` calls a source's symbol if another source has a static one of that name."""
    return f"{symbol}.file{number}"


def link(sources: Sequence[str]) -> str:
    """One module with all the definitions. Empty sources are passed over."""
    return cache.fetch(
        ["device link", cache.fingerprint("programs"), *sources], lambda: _link(sources)
    ).decode()


def _link(sources: Sequence[str]) -> bytes:
    from llvmlite import binding

    # The host must find static kernels and variables, so clang exports even those.
    own = [
        {s for s, linkage in defined(ir).items() if not re.search("linkonce|weak", linkage)}
        for ir in sources
    ]
    counts = Counter(symbol for symbols in own for symbol in symbols)
    context, whole = binding.create_context(), None
    for number, ir in enumerate(sources):
        if not ir:
            continue
        for symbol in own[number]:
            if counts[symbol] > 1 and (symbol.startswith("_Z") or f"\n@{symbol} = " in ir):
                ir = re.sub(
                    rf"(?<=[@$]){re.escape(symbol)}(?![\w.$])", private_name(symbol, number), ir
                )
        try:
            module = binding.parse_assembly(ir, context)
            if whole is None:
                whole = module
            else:
                whole.link_in(module)
        except RuntimeError as error:
            raise CompileError(f"error: cannot link the device code: {error}") from None
    return str(whole).encode()
