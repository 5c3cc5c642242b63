"""Where arrays find their arithmetic, which is built on kernels and so lies above this layer."""

from collections.abc import Callable
from typing import Any, Protocol


class Operators(Protocol):
    def apply(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Any:
        """NumPy's `__array_ufunc__`."""

    def assign(self, target: Any, source: Any, stream: Any = None) -> None:
        """Copy an array or a scalar into an array, broadcasting and casting."""


operators: Callable[[], Operators]  # set by the package's __init__
