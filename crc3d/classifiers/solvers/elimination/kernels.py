"""Linear algebra for numba kernels: BLAS calls, and packed symmetric matrices.

SciPy's BLAS is called in place and without the GIL. A kernel takes the routines'
addresses as arguments, since numba cannot cache one that holds them. Fortran reads a C-ordered
matrix as its transpose, so our lower triangle is its "upper".
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types, uintp
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from crc3d.runtime.compilation import kernel

UPPER, NO, TRANSPOSE = (ord(flag) for flag in "UNT")

# A packed symmetric matrix P + P' stores P: the lower triangle, with its diagonal halved. Rows are
# padded with zeros to a multiple of this, which leaves the vector loops no remainder.
PADDING = 16


def blas_address(name: str) -> int:
    """The address of a BLAS routine of SciPy, such as "sgemv", for `fortran`."""
    return get_cython_function_address("scipy.linalg.cython_blas", name)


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


def padded(size: int) -> int:
    """The least multiple of `PADDING` that holds `size`."""
    return -(-size // PADDING) * PADDING


def packed_length(size: int) -> int:
    """The number of entries of a packed matrix. `size` is a multiple of `PADDING`."""
    return size * (size + PADDING) // 2


@kernel
def add_packed(matrix: np.ndarray, packed: np.ndarray) -> None:
    """Add the symmetric matrix in the lower triangle of `matrix` to `packed`."""
    offset = 0
    for i in range(len(matrix)):
        for j in range(uintp(i)):
            packed[uintp(offset) + j] += matrix[i, j]
        packed[offset + i] += matrix[i, i] / 2
        offset += (i // PADDING + 1) * PADDING


@kernel
def packed_product(packed: np.ndarray, x: np.ndarray, y: np.ndarray) -> None:
    """y = Mx. Each entry is read once for both triangles.

    It takes four rows at a time, since more do not fit the sixteen registers of AVX2.
    """
    for i in range(len(y)):
        y[i] = 0
    a = uintp(0)
    for i in range(0, len(x), 4):
        width = uintp((i // PADDING + 1) * PADDING)
        b, c, d = a + width, a + uintp(2) * width, a + uintp(3) * width
        xa, xb, xc, xd = x[i], x[i + 1], x[i + 2], x[i + 3]
        ya = yb = yc = yd = np.float32(0)
        for j in range(width):
            ma, mb, mc, md = packed[a + j], packed[b + j], packed[c + j], packed[d + j]
            xj = x[j]
            ya, yb, yc, yd = ya + ma * xj, yb + mb * xj, yc + mc * xj, yd + md * xj
            y[j] += ma * xa + mb * xb + mc * xc + md * xd
        for row, total in enumerate((ya, yb, yc, yd)):
            y[i + row] += total
        a = d + width
