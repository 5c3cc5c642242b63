import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from lanewise import cache


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


def entries(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def test_an_entry_is_built_once_and_kept_private(folder):
    assert cache.fetch(["a", b"b"], lambda: b"first") == b"first"
    assert cache.fetch(["a", b"b"], lambda: b"second") == b"first"
    assert cache.fetch(["ab"], lambda: b"third") == b"third"
    assert folder.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("damage", [lambda b: b"", lambda b: b[:-1], lambda b: b[:-1] + b"!"])
def test_a_damaged_entry_is_rebuilt(folder, damage):
    cache.fetch(["key"], lambda: b"first")
    [entry] = entries(folder)
    entry.write_bytes(damage(entry.read_bytes()))
    assert cache.fetch(["key"], lambda: b"second") == b"second"
    assert cache.fetch(["key"], lambda: b"third") == b"second"


def test_an_entry_that_others_could_have_written_is_not_used(folder):
    cache.fetch(["key"], lambda: b"first")
    entries(folder)[0].parent.chmod(0o777)
    assert cache.fetch(["key"], lambda: b"second") == b"second"


def test_a_folder_that_cannot_be_written_costs_only_the_caching(folder):
    folder.write_text("a file is in the way")
    assert cache.fetch(["key"], lambda: b"built") == b"built"


def test_the_least_recently_used_go_first(folder, monkeypatch):
    monkeypatch.setenv("LANEWISE_CACHE_MB", "1")
    for i in range(200):
        cache.fetch([str(i)], lambda: os.urandom(20_000))
        assert cache.fetch(["favourite"], lambda i=i: bytes([i])) == b"\0"
    assert 500_000 < sum(path.stat().st_size for path in entries(folder)) <= 2**20


def test_writers_that_race_leave_one_whole_entry(folder):
    with ThreadPoolExecutor(8) as pool:
        results = pool.map(lambda i: cache.fetch(["key"], lambda: bytes([i]) * 10**6), range(32))
    assert all(len(result) == 10**6 and len(set(result[::999])) == 1 for result in results)
    assert len(entries(folder)) == 1
