"""What `pytest --lanewise-check` adds: one check round each test, with its fixtures."""

from collections.abc import Generator

import pytest

from lanewise.checker.check import Check, CheckFailed

_CHECK = pytest.StashKey[Check]()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item: pytest.Item) -> Generator[None, object, object]:
    if item.get_closest_marker("lanewise_unchecked"):
        return (yield)
    with Check(raises=False) as item.stash[_CHECK]:
        outcome = yield
    del item.stash[_CHECK]
    return outcome


def _phase(item: pytest.Item) -> Generator[None, None, None]:
    check = item.stash.get(_CHECK, None)
    try:
        yield
    except BaseException as failure:  # a race is the likely cause of a wrong result
        if check and (errors := check.take_errors()):
            failure.add_note(f"\n--lanewise-check found {CheckFailed(errors)}")
        raise
    if check and (errors := check.take_errors()):
        pytest.fail(f"--lanewise-check found {CheckFailed(errors)}", pytrace=False)


pytest_runtest_setup = pytest_runtest_call = pytest_runtest_teardown = pytest.hookimpl(
    wrapper=True
)(_phase)
