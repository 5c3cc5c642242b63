"""The pytest plugin: the fixture `lanewise_device` runs a test on every device present."""

from collections.abc import Iterator
from typing import Any

import pytest

import lanewise


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("lanewise").addoption(
        "--lanewise-device",
        action="append",
        metavar="NAME",
        help="run tests that use `lanewise_device` on this device, not on all; may be repeated",
    )
    parser.getgroup("lanewise").addoption(
        "--lanewise-check",
        action="store_true",
        help="check kernels on the cpu device, and fail the test in which an error is found",
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "lanewise_unchecked: leave out of --lanewise-check")
    if config.getoption("lanewise_check"):
        config.pluginmanager.import_plugin("lanewise.checker.pytest_hooks")


def chosen_devices(config: pytest.Config) -> "list[lanewise.Device]":
    """The devices named on the command line, or else all that are present."""
    try:
        named = [lanewise.device(name) for name in config.getoption("lanewise_device") or ()]
    except lanewise.DeviceError as error:
        raise pytest.UsageError(str(error)) from None
    return named or lanewise.devices()


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    if "lanewise_device" in metafunc.fixturenames:
        devices = chosen_devices(metafunc.config)
        metafunc.parametrize("lanewise_device", devices, ids=str, indirect=True)


@pytest.fixture
def lanewise_device(request: Any) -> "Iterator[lanewise.Device]":
    """Each device in turn, as the current one. A fault that the test left unseen fails it."""
    with request.param as device:
        yield device
        device.synchronize()
