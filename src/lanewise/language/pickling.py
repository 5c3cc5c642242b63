"""Pickles functions with their source, which is what a kernel is compiled from."""

import io
import pickle
from types import CodeType
from typing import Any

import cloudpickle

from lanewise.language import source


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, thing: Any) -> Any:
        if isinstance(thing, CodeType):  # cloudpickle gives all code the same file name
            return _restore, (cloudpickle.dumps(thing), thing.co_filename, source.lines_of(thing))
        return super().reducer_override(thing)


def dumps(thing: object) -> bytes:
    _Pickler(stream := io.BytesIO()).dump(thing)
    return stream.getvalue()


def _restore(pickled: bytes, file: str, lines: list[str]) -> CodeType:
    code: CodeType = pickle.loads(pickled).replace(co_filename=file)
    source.attach(code, lines)
    return code
