"""What there is to draw with: the optional libraries, and perhaps a notebook."""

import importlib
import sys
from typing import Any

from lanewise.errors import Error

_PACKAGES = {"PIL": "pillow"}


class DisplayError(Error, RuntimeError):
    """There is no screen, or a library that drawing needs is missing."""


def need(module: str) -> Any:
    """Import a library of the `view` extra."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        top = module.partition(".")[0]
        raise DisplayError(
            f"{top} cannot be imported ({error}). It comes with Lanewise's [view] extra, "
            f"or with: pip install {_PACKAGES.get(top, top)}"
        ) from None


def in_notebook() -> bool:
    """Whether output goes to a Jupyter kernel's front end, as opposed to a terminal."""
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
