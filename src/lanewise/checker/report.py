"""Findings and profiles as text for people, and as JSON for programs."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from lanewise.checker.findings import Finding, Place
from lanewise.checker.profile import AccessCost, KernelProfile

_LONGEST_LINE = 160  # characters of source


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{('es' if noun.endswith('h') else 's') * (number != 1)}"


def quote(source: str) -> str:
    """A source line that is safe and short enough to print."""
    text = "".join(c if c.isprintable() else " " for c in source.expandtabs(4)).strip()
    return text if len(text) <= _LONGEST_LINE else text[: _LONGEST_LINE - 3] + "..."


def _excerpt(place: Place, repeats: bool) -> list[str]:
    who = f" by block {place.block}, thread {place.thread}" if place.thread else ""
    code = [] if repeats or not place.source else [f"{place.line:5} | {quote(place.source)}"]
    return [*code, f"      | ^ {place.action}{who}"]


def format_finding(finding: Finding) -> str:
    where = f"{finding.file}:{finding.line}" if finding.places else "lanewise"
    lines = [f"{where}: {finding.severity}: {finding.message} [{finding.kind}]"]
    previous = finding.file, finding.line
    for place in finding.places:
        here = place.file, place.line
        if here != previous:
            lines.append(f"{place.file}:{place.line}: note: the other line")
        lines += _excerpt(place, repeats=here == previous and place is not finding.places[0])
        previous = here
    facts = [f"in kernel {finding.kernel}"] if finding.kernel else []
    facts += [count(finding.count, "time")] if finding.count > 1 else []
    notes = [finding.memory and f"at {finding.memory}", ", ".join(facts), f"help: {finding.cure}"]
    return "\n".join(lines + [f"      = {note}" for note in notes if note])


def format_check(findings: Sequence[Finding], silenced: int, launches: int) -> str:
    errors = sum(finding.severity == "error" for finding in findings)
    totals = [count(errors, "error") if errors else "no errors"]
    totals += [count(len(findings) - errors, "note")] if len(findings) > errors else []
    totals += [f"{silenced} silenced"] if silenced else []
    summary = (
        f"lanewise check: {', '.join(totals)} in {count(launches, 'launch')} on the cpu device"
    )
    return "\n\n".join([*map(format_finding, findings), summary])


def check_as_json(findings: Sequence[Finding], silenced: int, launches: int) -> dict[str, Any]:
    records = [
        {"severity": f.severity, "file": f.file, "line": f.line, **asdict(f)} for f in findings
    ]
    errors = sum(finding.severity == "error" for finding in findings)
    return {"errors": errors, "silenced": silenced, "launches": launches, "findings": records}


def _cost(access: AccessCost) -> str:
    each, ideal = access.actual / access.requests, access.ideal / access.requests
    what = f"{access.space} {access.action} {access.variable}".strip()
    if access.space == "global":
        verdict = f", uncoalesced: {access.excess:.1f}x" if access.advice else ""
        return f"{what}: {each:.1f} sectors a request, ideal {ideal:.1f}{verdict}"
    conflicts = access.actual - access.ideal
    verdict = f", {each:.1f} passes a request, ideal {ideal:.1f}" if conflicts else ""
    return f"{what}: {count(conflicts, 'bank conflict')}{verdict}"


def _format_kernel(kernel: KernelProfile) -> str:
    text = [f"kernel {kernel.kernel}: {count(kernel.launches, 'launch')}, block {kernel.block}"]
    file = None
    for line in kernel.lines:
        if line.file != file:
            text += [file := line.file, " line  active"]
        text.append(f"{line.line:5}  {line.active:6.0%} | {quote(line.source)}")
        notes = [f"{_cost(a)} ({count(a.requests, 'request')})" for a in line.accesses]
        advice = dict.fromkeys([*(access.advice for access in line.accesses), line.advice])
        notes += [f"help: {sentence}" for sentence in advice if sentence]
        text += [f"{'':13} =   {note}" for note in notes]
    return "\n".join(text)


def format_profile(kernels: Sequence[KernelProfile]) -> str:
    slow = sum(
        bool(n.advice or any(a.advice for a in n.accesses)) for k in kernels for n in k.lines
    )
    summary = (
        f"lanewise profile: {count(slow, 'line')} to improve in {count(len(kernels), 'kernel')}"
    )
    return "\n\n".join([*map(_format_kernel, kernels), summary])


def profile_as_json(kernels: Sequence[KernelProfile]) -> dict[str, Any]:
    records = [asdict(kernel) for kernel in kernels]
    for kernel, record in zip(kernels, records, strict=True):
        for line, fields in zip(kernel.lines, record["lines"], strict=True):
            fields["active"] = line.active
    return {"kernels": records}
