"""Makes source files, as people save and paste them, acceptable to clang. No line moves."""

import codecs
import os
import re

from lanewise.errors import OverLimit

SIZE_LIMIT = 32 << 20
OPERATOR_LIMIT = 20_000  # in one expression; clang's time grows with its square

# Comments and literals come first, so that what is inside them stays as it is.
_TOKENS = re.compile(
    rb"""
      (?P<kept> //[^\r\n]* | /\*.*?(?:\*/|\Z) | R"(?P<tag>[^\s()\\]{0,16})\(.*?(?:\)(?P=tag)"|\Z)
              | "(?:\\.|[^"\\\r\n])*+"? | (?<![0-9a-fA-F])'(?:\\.|[^'\\\r\n])*+'? )
    | (?P<chevrons> <<[ \t]+<(?![<=]) | (?<=[\w)\s])>>[ \t]+>(?=\s*\() )
    | (?P<space> \xc2\xa0 | \xe3\x80\x80 | \xe2\x80[\x80-\x8b\xaf] | \xef\xbb\xbf
               | \xa1\xa1 | \xa0 )
    | (?P<letter> [\xc2-\xf4][\x80-\xbf]+ )
    """,
    re.VERBOSE | re.DOTALL,
)
_SUSPECT = re.compile(rb"[\x80-\xff]|<<[ \t]+<|>>[ \t]+>")
_LONG_STATEMENT = re.compile(rb"(?<![^;])[^;]{%d}" % OPERATOR_LIMIT)
_LONG_EXPRESSION = re.compile(rb"(?<![^,;{}#])\s*+([^,;{}#]{%d,})" % OPERATOR_LIMIT)
_OPERATOR = re.compile(rb"operator\s*\Z")


def clean(source: str | bytes, name: str = "the source") -> bytes:
    """Drops a BOM, closes up `<< <...>> >` and turns pasted Unicode spaces into plain ones.

    Other bytes pass through, so comments and string literals may be in any encoding.
    """
    if len(source) > SIZE_LIMIT:
        raise OverLimit(f"{name} is larger than the limit of {SIZE_LIMIT >> 20} MiB")
    if isinstance(source, str):
        source = source.encode(errors="surrogateescape")
    elif source.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        source = source.decode("utf-16", errors="replace").encode()
    source = source.removeprefix(codecs.BOM_UTF8)
    if _LONG_STATEMENT.search(source):
        _refuse_long_expressions(code_only(source), name)
    return _TOKENS.sub(_mend, source) if _SUSPECT.search(source) else source


def code_only(source: bytes) -> bytes:
    """The source with spaces in place of its comments and literals. No byte moves."""
    return _TOKENS.sub(lambda m: re.sub(rb"[^\r\n]", b" ", m[0]) if m["kept"] else m[0], source)


def _refuse_long_expressions(code: bytes, name: str) -> None:
    without_calls = re.sub(rb"\([^()\n]*\)", b"()", code)  # whose commas end no expression
    for text in (code, without_calls):
        for found in _LONG_EXPRESSION.finditer(text):
            if sum(1 for _ in re.finditer(rb"[-+*/%&|^~!<>=?]+", found[1])) > OPERATOR_LIMIT:
                line = text.count(b"\n", 0, found.start(1)) + 1
                raise OverLimit(
                    f"{name}:{line}: error: this expression is over the limit of "
                    f"{OPERATOR_LIMIT:,} operators; split it into several statements"
                )


def _mend(match: re.Match[bytes]) -> bytes:
    text = match[0]
    if match["space"]:
        return b" "
    if text.startswith(b"//") and _ends_in_half_a_character(text):
        return text.rstrip()[:-1]
    if match["chevrons"] and not _OPERATOR.search(
        match.string, max(match.start() - 40, 0), match.start()
    ):
        return (text[:1] * 3).ljust(len(text))
    return text


def _ends_in_half_a_character(comment: bytes) -> bool:
    """In GBK, Big5 and Shift-JIS a second byte may be a backslash, which would join two lines."""
    utf8 = comment.decode(errors="ignore").encode() == comment
    return not utf8 and re.search(rb"[\x81-\xfe]\\[ \t]*\Z", comment) is not None


def line_directive(name: str) -> bytes:
    """A `#line` that gives what follows it the file name `name`, whatever that holds."""
    escaped = b"".join(
        b"\\%03o" % byte if byte < 32 or byte > 126 or byte in b'"\\?' else bytes([byte])
        for byte in os.fsencode(name)
    )
    return b'#line 1 "' + escaped + b'"\n'
