"""printf in kernels: reads the packed arguments and has the C library format each one."""

import ctypes
import re
import struct
import sys
from collections.abc import Callable

_CONVERSION = re.compile(
    rb"%(?P<flags>[-+ #0]*)(?P<width>\*|\d*)(?P<precision>\.(?:\*|\d*))?"
    rb"(?:v(?P<count>\d+))?(?P<size>hh|hl|ll|[hlzjtL])?(?P<letter>[%diouxXcspeEfFgGaA])"
)
_INTEGER_CODES = {b"hh": "b", b"h": "h", b"hl": "i", None: "i"}
_REAL_CODES = {b"h": "e", b"hl": "f"}


def _to_stdout(text: bytes) -> None:
    sys.stdout.write(text.decode(errors="replace"))


sink: Callable[[bytes], None] = _to_stdout
"""Receives the text of each call."""


def printf(text: bytes, read: Callable[[int, int], bytes], string: Callable[[int], bytes]) -> int:
    """`read(offset, size)` gives packed arguments, `string(address)` what a %s points to.

    Returns the number of arguments used, as CUDA's printf does.
    """
    end = used = 0

    def take(code: str, count: int = 1) -> tuple[int | float, ...]:
        nonlocal end, used
        size = struct.calcsize(code) * (count + (count == 3))
        start = -(-end // size) * size
        end, used = start + size, used + 1
        return struct.unpack_from(f"{count}{code}", read(start, size))

    def convert(found: re.Match[bytes]) -> bytes:
        letter, size, count = found["letter"], found["size"], int(found["count"] or 1)
        if letter == b"%":
            return b"%"
        head = b"%" + found["flags"] + found["width"] + (found["precision"] or b"")
        head = re.sub(rb"\.-\d+", b"", re.sub(rb"\*", lambda _: b"%d" % take("i")[0], head))
        head = re.sub(rb"[1-9]\d{5,}", b"99999", head)  # a wild width would take gigabytes
        if letter == b"s":
            return _format(head + b"s", ctypes.c_char_p(string(int(take("Q")[0]))))
        if letter in b"eEfFgGaA":
            reals = take(_REAL_CODES.get(size, "d") if found["count"] else "d", count)
            return b",".join(_format(head + letter, ctypes.c_double(x)) for x in reals)
        code = "q" if letter == b"p" else _INTEGER_CODES.get(size, "q")
        numbers = take(code if found["count"] or code == "q" else "i", count)
        length = b"" if letter in b"cp" else {"b": b"hh", "h": b"h", "i": b"", "q": b"ll"}[code]
        return b",".join(_format(head + length + letter, ctypes.c_int64(int(n))) for n in numbers)

    sink(_CONVERSION.sub(convert, text))
    return used


def _format(conversion: bytes, value: object) -> bytes:
    snprintf = ctypes.CDLL(None).snprintf
    snprintf.argtypes = ctypes.c_char_p, ctypes.c_size_t, ctypes.c_char_p
    buffer = ctypes.create_string_buffer(max(snprintf(None, 0, conversion, value), 0) + 1)
    snprintf(buffer, len(buffer), conversion, value)
    return buffer.raw[:-1]
