"""The few steps that numba cannot express, written as portable LLVM. All take addresses.

A sprite's lines are too short for the compiler's own vector loops, which leave them to a tail
that takes one pixel at a time.
"""

from collections.abc import Iterable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

LANES = 32  # pixels blended at once

_BYTE, _SHORT, _INT, _LONG = (ir.IntType(bits) for bits in (8, 16, 32, 64))


def _constant(kind: Any, values: Iterable[int]) -> Any:
    numbers = list(values)
    return ir.Constant(ir.VectorType(kind, len(numbers)), numbers)


def _pointer(builder: Any, address: Any, size: int) -> Any:
    return builder.inttoptr(address, ir.VectorType(_BYTE, size).as_pointer())


def _pick(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _constant(_INT, lanes))


def _blender(channels: int, mirrored: bool) -> Any:
    """Makes `blend(target, colours, clears, count)`, which lays up to LANES pixels on a target.

    It reads and writes all LANES of them, and leaves those from `count` on as they were.
    """
    size = LANES * channels
    order = range(LANES)[::-1] if mirrored else range(LANES)
    wide = ir.VectorType(_SHORT, size)

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        target, colours, clears, count = arguments
        under = builder.load(_pointer(builder, target, size), align=1)
        colour = builder.load(_pointer(builder, colours, size), align=1)
        colour = _pick(builder, colour, (p * channels + c for p in order for c in range(channels)))
        clear = builder.load(_pointer(builder, clears, LANES), align=1)
        clear = _pick(builder, clear, (pixel for pixel in order for _ in range(channels)))
        # under * (clear + 1) / 256 is exact at both ends, and the sum cannot pass 255.
        share = builder.add(builder.zext(clear, wide), _constant(_SHORT, [1] * size))
        kept = builder.mul(builder.zext(under, wide), share)
        kept = builder.trunc(builder.lshr(kept, _constant(_SHORT, [8] * size)), under.type)
        limit = builder.insert_element(under, builder.trunc(count, _BYTE), _INT(0))
        pixels = _constant(_BYTE, (lane // channels for lane in range(size)))
        inside = builder.icmp_signed("<", pixels, _pick(builder, limit, [0] * size))
        result = builder.select(inside, builder.add(kept, colour), under)
        builder.store(result, _pointer(builder, target, size), align=1)

    def blend(_typing: Any, target: Any, colours: Any, clears: Any, count: Any) -> Any:
        return types.void(types.int64, types.int64, types.int64, types.int64), generate

    return intrinsic(blend)


blend_grey, blend_grey_mirrored = _blender(1, False), _blender(1, True)
blend_colour, blend_colour_mirrored = _blender(3, False), _blender(3, True)


def _publish(_typing: Any, address: Any) -> Any:
    """Sets a flag, so that a thread that sees it also sees all that was written before."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        flag = builder.inttoptr(arguments[0], _LONG.as_pointer())
        builder.atomic_rmw("xchg", flag, _LONG(1), "release")

    return types.void(types.int64), generate


def _is_published(_typing: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flag = builder.inttoptr(arguments[0], _LONG.as_pointer())
        return builder.load_atomic(flag, "acquire", 8)

    return types.int64(types.int64), generate


publish, is_published = intrinsic(_publish), intrinsic(_is_published)
