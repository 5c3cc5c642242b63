"""Runs whole programs, each in a process of its own."""

import subprocess
import sys

import pytest

collect_ignore_glob = [] if sys.platform == "linux" else ["*"]


@pytest.fixture
def command():
    return [sys.executable, "-m", "lanewise", "run"]


@pytest.fixture
def run(command, tmp_path):
    """`run(*words, files={name: text or bytes})` in a fresh folder. Output is text."""

    def start(*words, files=None, **options):
        for name, contents in (files or {}).items():
            path = tmp_path / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
        return subprocess.run(
            [*command, *words],
            cwd=tmp_path,
            capture_output=True,
            encoding="utf-8",
            errors="surrogateescape",
            **{"input": "", "timeout": 280} | options,
        )

    return start
