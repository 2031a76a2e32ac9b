"""Just-in-time compilation of inner loops with Numba. A compiled function is called a kernel.

Numba caches a kernel's machine code on disk, with the values of its globals compiled in. It
compiles again only when the kernel's own file changes. A kernel must therefore not use a constant,
a kernel or a named tuple from another of our files, or it could run stale code after an upgrade.
Pass such a value as a plain argument. `tests/test_kernels.py` enforces this rule.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a function with Numba on its first call, and cache the machine code on disk.

    The compiled function releases the GIL. Division by zero behaves as in NumPy and does not raise.
    """
    # The cache does not notice a change to these options. Such a change takes effect for a kernel
    # only when the kernel's own file changes too.
    try:
        compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    except RuntimeError:  # No cache folder is writable, so each process compiles again.
        compiled = numba.njit(nogil=True, error_model="numpy")(function)
    return cast(Function, compiled)
