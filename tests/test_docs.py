"""Runs the manual. A page's `python` blocks form one script; `py` blocks are only fragments."""

import re
import runpy
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import lanewise as lw

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    pattern = rf"^```{language}\n(.*?)^```"
    return re.findall(pattern, page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# tests/display runs the blocks of display.md, which need OpenGL.
SCRIPTS = [page for page in PAGES if blocks(page, "python") and page.stem != "display"]


@pytest.mark.parametrize("page", SCRIPTS, ids=lambda page: page.stem)
def test_the_code_runs(page, cuda_c_device, tmp_path):
    if page.stem == "opencl" and all(device.kind != "opencl" for device in lw.devices()):
        pytest.skip("there is no OpenCL device")
    script = tmp_path / f"{page.stem}.py"
    script.write_text("\n".join(blocks(page, "python")), "utf-8")
    runpy.run_path(str(script))


def test_the_tutorials_commands_print_what_it_shows(cpu, tmp_path):
    page = ROOT / "docs/tutorial.md"
    [source], [session] = blocks(page, "cpp"), blocks(page, "console")
    (tmp_path / source.split()[1]).write_text(source)
    for step in session.split("$ ")[1:]:
        command, *shown = step.splitlines()
        words = [sys.executable, "-m", *shlex.split(command)]
        printed = subprocess.check_output(words, cwd=tmp_path, stderr=subprocess.STDOUT, text=True)
        assert list(filter(None, printed.splitlines())) == shown


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text("utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text("utf-8"), flags=re.DOTALL)
    for file, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []
