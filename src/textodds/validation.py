"""Checks for what is loaded from a model file. Kernels check no bounds, so nothing reaches one unchecked."""

from typing import Any

import numpy as np


class Malformed(Exception):
    """A part of a model does not fit the others."""


def require(condition: Any) -> None:
    if not condition:
        raise Malformed


def require_array(array: Any, dtypes: Any, shape: tuple[int | None, ...], below: int | None = None) -> None:
    """An array of this type and shape (None is any length), whose floats are finite and whose indices are in range."""
    require(isinstance(array, np.ndarray) and array.dtype in (dtypes if isinstance(dtypes, tuple) else (dtypes,)))
    require(array.ndim == len(shape) and all(want in (None, got) for want, got in zip(shape, array.shape, strict=True)))
    if array.dtype.kind == "f":
        require(np.isfinite(array).all())
    if below is not None and array.size:
        require(array.min() >= 0 and array.max() < below)


def require_offsets(offsets: Any, rows: int, total: int) -> None:
    require_array(offsets, np.int64, (rows + 1,), below=total + 1)
    require(rows < 0 or (offsets[0] == 0 and offsets[-1] == total and (np.diff(offsets) >= 0).all()))


def require_strings(items: Any) -> None:
    require(isinstance(items, list) and all(isinstance(item, str) for item in items))
