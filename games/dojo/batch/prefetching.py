"""Asks the processor for memory before it is needed, which numba does not offer."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from kumite.system.compiled import compiled

_CACHE_LINE = 64


def _define(_typing: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        pointer, word = ir.IntType(8).as_pointer(), ir.IntType(32)
        form = ir.FunctionType(ir.VoidType(), [pointer, word, word, word])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], form)
        to_read, into_every_cache, as_data = word(0), word(3), word(1)
        target = builder.inttoptr(arguments[0], pointer)
        builder.call(function, [target, to_read, into_every_cache, as_data])

    return types.void(types.int64), generate


_prefetch_line = intrinsic(_define)


@compiled
def prefetch(array: Any, index: int) -> None:
    """Prefetches all of `array[index]`."""
    size = array.strides[0]
    start = array.ctypes.data + index * size
    for offset in range(0, size, _CACHE_LINE):
        _prefetch_line(start + offset)
