"""Just-in-time compilation of inner loops, with Numba.

Numba's cache notices a change only in a kernel's own file. So a kernel calls no kernel of another
file. Some do use constants from other files: after changing one of those, delete `__pycache__`.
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
