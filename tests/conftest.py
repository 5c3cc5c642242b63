"""Fixtures that run a test on each device present. `--lanewise-device NAME` narrows them."""

import pytest

import lanewise as lw
from lanewise.pytest_plugin import chosen_devices

pytest_plugins = ["pytester"]

_SUITS = {
    "device": lambda device: True,
    "cuda_c_device": lambda device: "cuda" in device.properties.languages,
    "opencl_c_device": lambda device: "opencl" in device.properties.languages,
    "cpu": lambda device: device.kind == "cpu",
    "gpu": lambda device: device.kind == "cuda",
}


def pytest_generate_tests(metafunc):
    for fixture in _SUITS.keys() & set(metafunc.fixturenames):
        devices = [device for device in chosen_devices(metafunc.config) if _SUITS[fixture](device)]
        metafunc.parametrize(fixture, devices, ids=str, indirect=True)


def _entered(request):
    with lw.device(request.param) as device:
        yield device
        device.synchronize()


for _name in _SUITS:
    globals()[_name] = pytest.fixture(_entered, name=_name)
