"""How textodds compiles its loops. Kernels check no bounds: their Python callers do the checking."""

import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.extending import intrinsic
from numpy.typing import DTypeLike

CACHE_LINE = 64

# Kernels allocate nothing, so they need no reference counting (`_nrt`), which costs more than a loop's own work when
# arrays are passed to its pieces. Nothing calls a kernel from C, and leaving that wrapper out shortens the first run.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


class _QuickCache(FunctionCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        """Numba would first import its whole compiler and SciPy's BLAS: a third of a second that kernels never use."""
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use, release the GIL while running, and keep the machine code for later runs."""
    dispatcher = numba.njit(**_OPTIONS)(function)
    try:
        dispatcher._cache = _QuickCache(function)
    except RuntimeError:  # neither the install nor the home folder is writable
        _cache_in_temporary_folder(dispatcher)
    return dispatcher


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A piece of a kernel. Keep it in its caller's file, or Numba's cache will miss an edit to it."""
    return numba.njit(**_OPTIONS, no_cpython_wrapper=True, forceinline=True)(function)


def _cache_in_temporary_folder(dispatcher: Any) -> None:
    if not hasattr(os, "getuid"):
        return
    previous = numba.config.CACHE_DIR
    try:
        folder = Path(tempfile.gettempdir(), f"textodds-{os.getuid()}")
        folder.mkdir(mode=0o700, exist_ok=True)
        # The cache holds code, so nobody else may be able to write to it.
        if folder.lstat().st_uid == os.getuid() and not folder.lstat().st_mode & 0o077:
            numba.config.CACHE_DIR = str(folder)
            dispatcher._cache = _QuickCache(dispatcher.py_func)
    except (OSError, RuntimeError):
        pass  # with nowhere to write, each run compiles for itself
    finally:
        numba.config.CACHE_DIR = previous


def aligned_zeros(rows: int, columns: int, dtype: DTypeLike) -> np.ndarray:
    """A table of zeros that starts on a cache line, so that a 64-byte row costs one fetch and not two."""
    size = rows * columns * np.dtype(dtype).itemsize
    memory = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -memory.ctypes.data % CACHE_LINE
    return memory[skip : skip + size].view(dtype).reshape(rows, columns)


@intrinsic
def prefetch(_context: Any, array: Any, row: Any) -> Any:
    """Start to fetch `array[row]` into the cache. Any row is safe: a prefetch cannot fault."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table = context.make_array(array)(context, builder, arguments[0])
        offset = builder.mul(
            context.cast(builder, arguments[1], row, types.intp), builder.extract_value(table.strides, 0)
        )
        address = builder.gep(builder.bitcast(table.data, cgutils.voidptr_t), [offset])
        word = ir.IntType(32)
        shape = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        builder.call(
            cgutils.get_or_insert_function(builder.module, shape, "llvm.prefetch.p0"),
            [address, word(0), word(3), word(1)],
        )
        return context.get_dummy_value()

    return types.void(array, row), generate
