"""Status codes."""

from collections.abc import Callable
from typing import Any

from lanewise.errors import OutOfMemory
from lanewise.programs import console, observer
from lanewise.programs.declarations import FUNCTIONS, C, CData, Function, give, is_null_access


class ClError(Exception):
    """Ends an API call with the status `CL_<name>`, and perhaps with an object all the same."""

    def __init__(self, name: str = "INVALID_VALUE", result: int = 0) -> None:
        self.status: int = getattr(C, f"CL_{name}")
        self.result = result


def require(condition: object, otherwise: str = "INVALID_VALUE") -> None:
    if not condition:
        raise ClError(otherwise)


def refusal(what: str, why: str, name: str = "INVALID_VALUE") -> ClError:
    """The error for a mistake in a transfer or a launch, which the user is also told of."""
    observer.current.refused(f"the {what} was refused: {why}")
    return ClError(name)


def guard(name: str, function: Function, signature: CData) -> Callable[..., Any]:
    """Wraps an implementation so that it returns or stores a status."""

    def attempt(*arguments: Any) -> tuple[int, int]:
        try:
            return function(*arguments) or 0, 0
        except ClError as error:
            return error.result, error.status
        except OutOfMemory:
            return 0, C.CL_MEM_OBJECT_ALLOCATION_FAILURE
        except Exception as error:
            if not is_null_access(error):
                console.give_up(error)
            return 0, C.CL_INVALID_VALUE

    def make(*arguments: Any) -> int:
        result, status = attempt(*arguments[:-1])
        give(arguments[-1], status)
        return result

    if FUNCTIONS[name][1].strip() == "cl_int":
        return lambda *arguments: attempt(*arguments)[1]
    return make if FUNCTIONS[name][3][-1] == "status" else function
