"""The examples and the pages on Python kernels."""

import runpy
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "name", ["vector_add", "matrix_add", "pitched_update", "tiled_matmul", "reduction"]
)
def test_example(name, device, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{name}.py"))
    assert capsys.readouterr().out.endswith(f" on {device}\n")


def test_the_reference_page_matches_the_table():
    script = runpy.run_path(str(ROOT / "scripts" / "write_builtins_page.py"))
    assert script["PAGE"].read_text() == script["page"](), "run scripts/write_builtins_page.py"
