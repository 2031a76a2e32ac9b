"""Just-in-time compilation of inner loops with Numba. A compiled function is called a kernel.

Numba caches a kernel's machine code on disk, with the values of its globals compiled in. It
compiles again only when the kernel's own file changes. A kernel must therefore not use a constant,
a kernel or a named tuple from another of our files, or it could run stale code after an upgrade.
Pass such a value as a plain argument. Only `prefetch` may be imported, as it changes no result.
`tests/test_kernels.py` enforces this rule.

In a kernel, write a loop instead of assigning an array to a slice, as in `a[:n] = b` or
`a[:n] += 1`. Numba takes two seconds to compile the error message of such an assignment.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic

Function = TypeVar("Function", bound=Callable[..., object])


def kernel(function: Function) -> Function:
    """Compile a function with Numba on its first call, and cache the machine code on disk.

    The compiled function releases the GIL. Division by zero behaves as in NumPy and does not raise.
    """
    # The cache does not notice a change to these options. Such a change takes effect for a kernel
    # only when the kernel's own file changes too. Leaving out the wrapper for C callers shortens
    # the compilation.
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled = numba.njit(cache=True, **options)(function)
    except RuntimeError:  # No cache folder is writable, so each process compiles again.
        compiled = numba.njit(**options)(function)
    return cast(Function, compiled)


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        first_cell = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(first_cell, [arguments[1]]), cgutils.voidptr_t)
        for_reading, into_every_cache, is_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        operands = [address, for_reading, into_every_cache, is_data]
        kind = ir.FunctionType(ir.VoidType(), [operand.type for operand in operands])
        builder.call(builder.module.declare_intrinsic("llvm.prefetch", [], kind), operands)

    return numba.void(array, index), generate


prefetch = cast(Callable[[Any, Any], None], intrinsic(_prefetch))
"""In a kernel, `prefetch(array, index)` starts to load that cell into the processor's cache.

A request reads a few hundred short rows from all over memory. Asking for all of them first lets
their loads overlap. An index past the end of the array does no harm.
"""
