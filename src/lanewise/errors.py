"""The errors that Lanewise raises. Each derives from `Error` and from its nearest built-in."""

Index3 = tuple[int, int, int]


class Error(Exception):
    """The base of every error that Lanewise raises."""


class CompileError(Error):
    """A kernel does not compile. The message has the user's file, line and the cause."""


class OverLimit(CompileError):
    """A source passes a limit on its size, or on the time or memory that compiling may take."""


class DeviceError(Error, RuntimeError):
    """A device is missing, lacks a feature, or its driver reported a failure."""


class OutOfMemory(DeviceError, MemoryError):
    """An allocation does not fit."""


class ArgumentError(Error, TypeError, ValueError):
    """An argument, or a launch's shape, is not one that the callee takes."""


class UnknownName(Error, KeyError):
    """A module has no kernel or variable of that name."""

    __str__ = Exception.__str__  # KeyError would print the message in quotes


class KernelFault(Error):
    """A kernel did something illegal. Attributes that the device cannot tell are None."""

    def __init__(
        self,
        message: str,
        *,
        kernel: str | None = None,
        file: str | None = None,
        line: int | None = None,
        block: Index3 | None = None,
        thread: Index3 | None = None,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.kernel = kernel
        self.file = file
        self.line = line
        self.block = block
        self.thread = thread

    def __str__(self) -> str:
        place = f"{self.file or '<source>'}:{self.line}: " if self.line else ""
        known = {"kernel": self.kernel, "block": self.block, "thread": self.thread}
        who = ", ".join(f"{label} {value}" for label, value in known.items() if value is not None)
        return f"{place}{self.message}" + (f" ({who})" if who else "")


class OutOfBounds(KernelFault, IndexError):
    """A kernel tried to reach outside an array or an allocation. The access did not happen."""
