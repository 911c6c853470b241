"""Forward substitution for a narrow float32 panel, in portable vector instructions.

BLAS copies the whole factor before it solves, which costs as much as solving for one class.
This reads the factor once, in place. numba's own loops do not keep a tile in registers.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

# A tile of ROWS x WIDE numbers and its operands fill the 16 registers of AVX2.
ROWS = 4
LANES = 8
NARROW, WIDE = LANES, 3 * LANES


def _panel_solver(width: int) -> Any:
    """`solve(factor, panel, count)` overwrites B with L^-1 B, for the first `count` rows.

    L is the lower triangle of the C-ordered `factor`, and B is the flat `panel`, `width` numbers
    a row. It needs room for `count` rounded up to a multiple of ROWS.
    """
    vector = ir.VectorType(ir.FloatType(), LANES)
    first_lane = ir.VectorType(ir.IntType(32), LANES)(None)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        factor, panel = (
            context.make_array(signature.args[n])(context, builder, values[n]) for n in (0, 1)
        )
        count, stride = values[2], builder.extract_value(factor.shape, 1)
        index = count.type

        def panel_row(i: Any) -> list[Any]:
            start = builder.gep(panel.data, [builder.mul(i, index(width))])
            vectors = builder.bitcast(start, vector.as_pointer())
            return [builder.gep(vectors, [index(n)]) for n in range(width // LANES)]

        def load(pointers: list[Any]) -> list[Any]:
            return [builder.load(pointer, align=4) for pointer in pointers]

        def entry(row: Any, column: Any) -> Any:
            return builder.load(builder.gep(row, [column]))

        def times(number: Any, parts: list[Any]) -> list[Any]:
            single = builder.insert_element(vector(None), number, index(0))
            spread = builder.shuffle_vector(single, single, first_lane)
            return [builder.fmul(spread, part, flags=["contract"]) for part in parts]

        def subtract(total: list[Any], parts: list[Any]) -> None:
            for pointer, part in zip(total, parts, strict=True):
                builder.store(
                    builder.fsub(builder.load(pointer), part, flags=["contract"]), pointer
                )

        with cgutils.for_range_slice(builder, index(0), count, index(ROWS)) as (top, _):
            # A tile that overhangs the end repeats the factor's last row, and fills spare rows.
            places = [builder.add(top, index(r)) for r in range(ROWS)]
            last = builder.sub(count, index(1))
            inside = [builder.select(builder.icmp_signed("<", i, count), i, last) for i in places]
            rows = [builder.gep(factor.data, [builder.mul(i, stride)]) for i in inside]
            totals = [
                [cgutils.alloca_once_value(builder, part) for part in load(panel_row(i))]
                for i in inside
            ]
            with cgutils.for_range(builder, top) as loop:
                known = load(panel_row(loop.index))
                for row, total in zip(rows, totals, strict=True):
                    subtract(total, times(entry(row, loop.index), known))
            for r in range(ROWS):
                scale = builder.fdiv(ir.FloatType()(1), entry(rows[r], inside[r]))
                known = times(scale, load(totals[r]))
                for part, pointer in zip(known, panel_row(places[r]), strict=True):
                    builder.store(part, pointer, align=4)
                for below in range(r + 1, ROWS):
                    subtract(totals[below], times(entry(rows[below], inside[r]), known))
        return context.get_dummy_value()

    def solve(_typing: Any, factor: Any, panel: Any, count: Any) -> Any:
        return types.void(factor, panel, types.intp), generate

    return intrinsic(solve)


solve_narrow, solve_wide = _panel_solver(NARROW), _panel_solver(WIDE)
