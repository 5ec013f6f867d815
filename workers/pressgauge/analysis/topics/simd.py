"""A numba SIMD vector type of sixteen float32 elements, with `+`, `-`, `*` and `/`.

A row of topics is too short for the compiler's auto-vectorizer, whose loop prologue and epilogue cost more than the
loop body. LLVM maps these vectors to whatever registers the CPU has.
numba's cache does not track this file: after changing it, touch `kernels.py`.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from pressgauge.arrays import Array

VECTOR_WIDTH = 16

_untyped_intrinsic: Any = intrinsic  # numba's annotations count the typing context among the arguments
_LLVM_VECTOR_TYPE = ir.VectorType(ir.FloatType(), VECTOR_WIDTH)


class _FloatVectorType(types.Type):
    pass


_NUMBA_VECTOR_TYPE = _FloatVectorType("FloatVector")
register_model(_FloatVectorType)(
    lambda manager, numba_type: models.PrimitiveModel(manager, numba_type, _LLVM_VECTOR_TYPE)
)


def allocate_aligned_zeros(row_count: int, column_count: int) -> Array:
    """Return a float32 zero matrix of `row_count` rows, with `column_count` rounded up to a multiple of the width.

    Each vector in it is aligned to fill one cache line.
    """
    padded_column_count = -(-column_count // VECTOR_WIDTH) * VECTOR_WIDTH
    size = row_count * padded_column_count
    buffer = np.zeros(size + VECTOR_WIDTH, np.float32)
    offset = -buffer.ctypes.data // buffer.itemsize % VECTOR_WIDTH
    return buffer[offset : offset + size].reshape(row_count, padded_column_count)


def pad_matrix(matrix: Array) -> Array:
    """Return an aligned float32 copy of `matrix`, padded with zero columns to a multiple of the vector width."""
    padded_matrix = allocate_aligned_zeros(*matrix.shape)
    padded_matrix[:, : matrix.shape[1]] = matrix
    return padded_matrix


@_untyped_intrinsic
def load_vector(_: Any, matrix: Any, row: Any, column: Any) -> Any:
    """Return the vector that starts at `matrix[row, column]`. Bounds are not checked."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = _emit_vector_pointer(context, builder, matrix, *arguments)
        return builder.load(pointer, align=4, typ=_LLVM_VECTOR_TYPE)

    return _NUMBA_VECTOR_TYPE(matrix, types.intp, types.intp), emit_code


@_untyped_intrinsic
def store_vector(_: Any, matrix: Any, row: Any, column: Any, vector: Any) -> Any:
    """Write `vector` to the elements that start at `matrix[row, column]`. Bounds are not checked."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _emit_vector_pointer(context, builder, matrix, *arguments[:3]), align=4)

    return types.void(matrix, types.intp, types.intp, _NUMBA_VECTOR_TYPE), emit_code


@_untyped_intrinsic
def broadcast_scalar(_: Any, scalar: Any) -> Any:
    """Return a vector in which every element is `scalar`."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector = builder.insert_element(_LLVM_VECTOR_TYPE(None), arguments[0], ir.IntType(32)(0))
        return builder.shuffle_vector(vector, vector, ir.VectorType(ir.IntType(32), VECTOR_WIDTH)(None))

    return _NUMBA_VECTOR_TYPE(types.float32), emit_code


@_untyped_intrinsic
def sum_vector(_: Any, vector: Any) -> Any:
    """Return the sum of the elements of `vector`."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        function_type = ir.FunctionType(ir.FloatType(), [ir.FloatType(), _LLVM_VECTOR_TYPE])
        reduce_function = cgutils.get_or_insert_function(
            builder.module, function_type, f"llvm.vector.reduce.fadd.v{VECTOR_WIDTH}f32"
        )
        return builder.call(reduce_function, [ir.FloatType()(-0.0), arguments[0]], fastmath=["reassoc"])

    return types.float32(_NUMBA_VECTOR_TYPE), emit_code


@_untyped_intrinsic
def threshold_vector(_: Any, vector: Any, thresholds: Any) -> Any:
    """Return `vector` with zero for each element that does not exceed its element of the vector `thresholds`."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), arguments[0], _LLVM_VECTOR_TYPE(None))

    return _NUMBA_VECTOR_TYPE(_NUMBA_VECTOR_TYPE, _NUMBA_VECTOR_TYPE), emit_code


def _emit_vector_pointer(
    context: Any, builder: Any, matrix_type: Any, matrix: Any, row: Any, column: Any
) -> Any:
    array = context.make_array(matrix_type)(context, builder, matrix)
    element_pointer = cgutils.get_item_pointer(context, builder, matrix_type, array, [row, column])
    return builder.bitcast(element_pointer, _LLVM_VECTOR_TYPE.as_pointer())


def _register_operator(operation: Any, instruction: str) -> None:
    """Implement the Python `operation` on two vectors by the LLVM `instruction`."""

    def emit_code(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments, flags=["contract"])

    type_callable(operation)(
        lambda _: lambda left, right: _NUMBA_VECTOR_TYPE if left == right == _NUMBA_VECTOR_TYPE else None
    )
    lower_builtin(operation, _FloatVectorType, _FloatVectorType)(emit_code)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")
