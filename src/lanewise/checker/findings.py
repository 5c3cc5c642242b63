"""What the checker finds, as records."""

import re
from dataclasses import dataclass, replace
from typing import Literal

from lanewise.errors import Index3

Kind = Literal[
    "out-of-bounds",
    "misaligned",
    "use-after-free",
    "double-free",
    "bad-free",
    "host-pointer",
    "device-pointer",
    "refused",
    "uninitialized",
    "race",
    "barrier",
    "mask",
    "fault",
    "short-result",
    "leak",
    "limit",
]

_IGNORE = re.compile(r"(?://|/\*|#).*\blanewise:\s*ignore\b(?:\[([^]]*)\])?")


@dataclass(frozen=True)
class Place:
    """A line that has a part in a finding. In host code it has no block or thread."""

    file: str
    line: int
    source: str
    action: str  # what happens there, such as "write of 4 bytes"
    block: Index3 | None = None
    thread: Index3 | None = None

    def ignores(self, kind: Kind) -> bool:
        found = _IGNORE.search(self.source)
        return bool(found and (found[1] is None or kind in re.split(r"[\s,]+", found[1])))


@dataclass(frozen=True)
class Finding:
    """One fault in the source. Its details are those of one of the `count` times that it arose."""

    kind: Kind
    message: str
    places: tuple[Place, ...]  # a race has both of its sides
    cure: str
    kernel: str | None = None
    variable: str | None = None
    memory: str | None = None  # where in which allocation
    count: int = 1
    raised: bool = False  # it also ended its launch, with an exception

    @property
    def severity(self) -> Literal["error", "note"]:
        """Only errors fail a run."""
        return "note" if self.kind in ("short-result", "leak", "limit") else "error"

    @property
    def file(self) -> str | None:
        return self.places[0].file if self.places else None

    @property
    def line(self) -> int | None:
        return self.places[0].line if self.places else None

    @property
    def lines(self) -> list[int]:
        return sorted({place.line for place in self.places})

    @property
    def silenced(self) -> bool:
        return any(place.ignores(self.kind) for place in self.places)

    def __str__(self) -> str:
        from lanewise.checker.report import format_finding

        return format_finding(self)


class Findings:
    """Folds repeats into one finding with a count."""

    def __init__(self) -> None:
        self._folded: dict[object, Finding] = {}

    def add(self, finding: Finding) -> bool:
        """True if it is no repeat."""
        sides = 2 if finding.kind in ("race", "barrier") else 1
        lines = frozenset((place.file, place.line) for place in finding.places[:sides])
        key = finding.kind, finding.kernel, finding.variable, lines
        old = self._folded.get(key)
        self._folded[key] = replace(old, count=old.count + finding.count) if old else finding
        return old is None

    def all(self) -> list[Finding]:
        """Errors ahead of notes, each in the order that they arose."""
        return sorted(self._folded.values(), key=lambda finding: finding.severity)
