"""A Numba value that holds several floats in one SIMD register.

The solver keeps one problem (a class, a fold) in each lane, so that one pass over the data advances up to sixteen
of them. Numba's own vectoriser cannot keep such a sum in a register across a sparse row.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTHS = (2, 4, 8, 16)


def as_lanes(table: np.ndarray) -> np.ndarray:
    """View a (rows, width) float32 table so that its width is part of its type, and a kernel compiles for it."""
    return table.view(np.dtype([("lanes", np.float32, (table.shape[1],))]))[:, 0]


class Lanes(types.Type):
    def __init__(self, width: int) -> None:
        self.width = width
        super().__init__(name=f"Lanes({width})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        super().__init__(manager, lanes, ir.VectorType(ir.FloatType(), lanes.width))


def _lanes_of(table: Any) -> Lanes:
    return Lanes(table.dtype.size // 4)


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table, row = signature.args[:2]
    array = context.make_array(table)(context, builder, arguments[0])
    index = context.cast(builder, arguments[1], row, types.intp)
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, index, array.nitems)
    return builder.gep(builder.bitcast(array.data, context.get_value_type(_lanes_of(table)).as_pointer()), [index])


def _vectors(context: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments as vectors, with each plain number copied into every lane."""
    vector = context.get_value_type(signature.return_type)
    first_lane = ir.Constant(ir.VectorType(ir.IntType(32), vector.count), None)

    def spread(value: Any, kind: Any) -> Any:
        number = context.cast(builder, value, kind, types.float32)
        single = builder.insert_element(vector(ir.Undefined), number, ir.IntType(32)(0))
        return builder.shuffle_vector(single, single, first_lane)

    return [v if isinstance(k, Lanes) else spread(v, k) for v, k in zip(arguments, signature.args, strict=True)]


@intrinsic
def load(_context: Any, table: Any, row: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=4)

    return _lanes_of(table)(table, row), generate


@intrinsic
def store(_context: Any, table: Any, row: Any, value: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=4)
        return context.get_dummy_value()

    return types.void(table, row, value), generate


@intrinsic
def zeros_for(_context: Any, table: Any) -> Any:
    def generate(context: Any, _builder: Any, signature: Any, _arguments: Any) -> Any:
        return context.get_value_type(signature.return_type)(None)

    return _lanes_of(table)(table), generate


@intrinsic
def where_positive(_context: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        tested, yes, no = _vectors(context, builder, signature, arguments)
        return builder.select(builder.fcmp_ordered(">", tested, tested.type(None)), yes, no)

    return test(test, then, otherwise), generate


@intrinsic
def largest_magnitude(_context: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = arguments[0].type

        def call(name: str, result: Any, argument: Any) -> Any:
            shape = ir.FunctionType(result, [vector])
            function = cgutils.get_or_insert_function(builder.module, shape, f"llvm.{name}.v{vector.count}f32")
            return builder.call(function, [argument], fastmath=("nnan",))

        return call("vector.reduce.fmax", ir.FloatType(), call("fabs", vector, arguments[0]))

    return types.float32(value), generate


def _define_arithmetic(symbol: Any, instruction: str) -> None:
    @type_callable(symbol)
    def _result_type(_context: Any) -> Any:
        return lambda left, right: next((kind for kind in (left, right) if isinstance(kind, Lanes)), None)

    @lower_builtin(symbol, Lanes, Lanes)
    @lower_builtin(symbol, Lanes, types.Number)
    @lower_builtin(symbol, types.Number, Lanes)
    def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*_vectors(context, builder, signature, arguments), flags=("contract",))


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.iadd, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")
