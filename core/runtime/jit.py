"""Compile inner loops with Numba.

Numba's cache misses a change to a kernel in another file, so a kernel calls only kernels of
its own file.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile on first call, release the GIL, and keep the machine code for later runs."""
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # No folder is writable, so each process compiles for itself.
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return cast(Function, compiled)
