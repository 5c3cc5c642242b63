"""Runs the manual. A page's `python` blocks form one script; `py` blocks are only fragments."""

import re
import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
NAMES = ["devices", "memory", "modules", "python-kernels", "arithmetic", "porting"]
PAGES = [ROOT / "README.md", *(ROOT / "docs" / f"{n}.md" for n in NAMES)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_code_runs(page, cuda_c_device, tmp_path):
    blocks = re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
    assert blocks
    script = tmp_path / f"{page.stem}.py"
    script.write_text("\n".join(blocks))
    runpy.run_path(str(script))


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = sorted((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(), flags=re.DOTALL)
        for link in re.findall(r"\]\((?!\w+:)([^)#]+)", prose):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
    readme = (ROOT / "README.md").read_text()
    assert [page.name for page in pages if f"docs/{page.name}" not in readme] == []
