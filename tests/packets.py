"""Lets CPUs run the code that GPUs get, in which threads move packets."""

import pytest

import lanewise as lw
from lanewise.arrays import operators, reductions


@pytest.fixture(params=["as it is", "as a GPU"])
def any_width(request, device, monkeypatch):
    if request.param == "as it is":
        yield device
        return
    if "gpu" in device.properties.features or device is not lw.device("cpu"):
        pytest.skip("the cpu device stands in for a GPU")
    properties = device.properties
    monkeypatch.setattr(
        device, "properties", properties._replace(features=properties.features | {"gpu"})
    )
    forget()
    yield device
    forget()


def forget():
    operators._elementwise.cache_clear()
    operators._loop.cache_clear()
    reductions._plan.cache_clear()
