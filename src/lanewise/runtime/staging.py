"""Large copies of ordinary host memory."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def copy_on_host(target: NDArray[Any], source: NDArray[Any]) -> None:
    np.copyto(target, source)


def pays(stream: Any, data: NDArray[Any]) -> bool:
    return False
