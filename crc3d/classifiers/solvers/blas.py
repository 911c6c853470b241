"""Call SciPy's BLAS and LAPACK from numba kernels, in place and without the GIL.

A kernel takes the routines' addresses as arguments, since numba cannot cache one that holds them.
Fortran reads a C-ordered matrix as its transpose, so our lower triangle is its "upper".
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

UPPER, RIGHT, NO, TRANSPOSE = (ord(flag) for flag in "URNT")


def blas_address(name: str) -> int:
    return get_cython_function_address("scipy.linalg.cython_blas", name)


def lapack_address(name: str) -> int:
    return get_cython_function_address("scipy.linalg.cython_lapack", name)


def _fortran(_typing: Any, address: Any, arguments: Any) -> Any:
    """`fortran(address, (a, b, ...))` calls a subroutine with every argument by reference.

    An array stands for its first element, and an integer for a C int or a one-letter flag.
    """

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds = signature.args[1]
        pointers = []
        for kind, value in zip(kinds, cgutils.unpack_tuple(builder, values[1]), strict=True):
            if isinstance(kind, types.Array):
                pointer = context.make_array(kind)(context, builder, value).data
            else:
                if isinstance(kind, types.Integer):
                    value = context.cast(builder, value, kind, types.intc)
                pointer = cgutils.alloca_once_value(builder, value)
            pointers.append(builder.bitcast(pointer, cgutils.voidptr_t))
        routine = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        builder.call(builder.inttoptr(values[0], routine.as_pointer()), pointers)
        return context.get_dummy_value()

    return types.void(address, arguments), generate


fortran: Any = intrinsic(_fortran)
