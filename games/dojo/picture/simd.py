"""The few steps that numba cannot express, written as portable LLVM. They take addresses.

A sprite's lines are too short for the compiler's own vector loops, which leave them to a tail
that takes one pixel at a time.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 32  # pixels blended at once

_BYTE, _SHORT, _INT, _LONG = (ir.IntType(bits) for bits in (8, 16, 32, 64))


class _Strip(NamedTuple):
    """What `blend` takes: a column of a sprite, up to LANES wide."""

    channels: Any
    mirrored: Any
    target: Any
    colours: Any  # already multiplied by opacity
    clears: Any
    width: Any
    lines: Any
    target_stride: Any  # in pixels, as are the next two
    source_stride: Any
    room: Any  # from `target` to the end of the picture


def _constant(kind: Any, values: Iterable[int]) -> Any:
    numbers = list(values)
    return ir.Constant(ir.VectorType(kind, len(numbers)), numbers)


def _pick(builder: Any, vector: Any, lanes: Iterable[int]) -> Any:
    return builder.shuffle_vector(vector, vector, _constant(_INT, lanes))


def _all_are(builder: Any, lanes: Any, value: int) -> Any:
    differ = builder.icmp_unsigned("!=", lanes, _constant(_BYTE, [value] * LANES))
    bits = ir.IntType(LANES)
    return builder.icmp_unsigned("==", builder.bitcast(differ, bits), bits(0))


def _dimmed(builder: Any, under: Any, clears: Any) -> Any:
    """under * (clear + 1) / 256 is exact at both ends, and adding a colour cannot pass 255."""
    pairs = ir.VectorType(_SHORT, LANES // 2)  # the even and the odd bytes are taken apart
    one, eight, low = (_constant(_SHORT, [number] * pairs.count) for number in (1, 8, 255))
    below, clear = builder.bitcast(under, pairs), builder.bitcast(clears, pairs)
    even = builder.mul(builder.and_(below, low), builder.add(builder.and_(clear, low), one))
    odd = builder.mul(builder.lshr(below, eight), builder.add(builder.lshr(clear, eight), one))
    kept = builder.or_(builder.lshr(even, eight), builder.and_(odd, builder.not_(low)))
    return builder.bitcast(kept, under.type)


def _blend_strip(builder: Any, strip: _Strip, channels: int, mirrored: bool) -> None:
    order = range(LANES)[::-1] if mirrored else range(LANES)
    narrow = ir.VectorType(_BYTE, LANES)
    limit = builder.insert_element(narrow(None), builder.trunc(strip.width, _BYTE), _INT(0))
    limit = _pick(builder, limit, [0] * LANES)
    spare = cgutils.alloca_once(builder, ir.VectorType(_BYTE, LANES * channels))

    # A line is worked on in parts of LANES bytes, since a longer shuffle is compiled byte by byte.
    parts = [range(part * LANES, (part + 1) * LANES) for part in range(channels)]

    def pointer(start: Any, pixel: Any, depth: int) -> Any:
        address = builder.add(start, builder.mul(pixel, _LONG(depth)))
        return builder.inttoptr(address, _BYTE.as_pointer())

    def lanes_at(start: Any, offset: int = 0) -> Any:
        return builder.bitcast(builder.gep(start, [_INT(offset)]), narrow.as_pointer())

    def colour(line: Any, part: range) -> Any:
        """Mirrored, a part's bytes lie a little more than LANES apart, so it takes two loads."""
        sources = [order[lane // channels] * channels + lane % channels for lane in part]
        first, second = min(sources), max(sources) + 1 - LANES
        low, high = (builder.load(lanes_at(line, at), align=1) for at in (first, second))
        places = (at - first if at < first + LANES else LANES + at - second for at in sources)
        return builder.shuffle_vector(low, high, _constant(_INT, places))

    def mix(target: Any, colours: Any, clear: Any) -> None:
        for part in parts:
            pixels, place = [lane // channels for lane in part], lanes_at(target, part.start)
            under = builder.load(place, align=1)
            clears = _pick(builder, clear, (order[pixel] for pixel in pixels))
            mixed = builder.add(_dimmed(builder, under, clears), colour(colours, part))
            inside = builder.icmp_signed("<", _constant(_BYTE, pixels), limit)
            builder.store(builder.select(inside, mixed, under), place, align=1)

    def blend_lanes(target: Any, line: Any) -> None:
        """Reads and writes all the lanes, and leaves those past the strip as they were."""
        at = builder.mul(line, strip.source_stride)
        colours = pointer(strip.colours, at, channels)
        clear = builder.load(lanes_at(pointer(strip.clears, at, 1)), align=1)
        if channels == 1:  # mixing costs less here than looking whether it is needed
            mix(target, colours, clear)
            return
        with builder.if_then(builder.not_(_all_are(builder, clear, 255))):
            is_whole = builder.icmp_signed("==", strip.width, _LONG(LANES))
            covers = builder.and_(is_whole, _all_are(builder, clear, 0))
            with builder.if_else(covers) as (opaque, translucent):
                with opaque:
                    for part in parts:
                        builder.store(colour(colours, part), lanes_at(target, part.start), align=1)
                with translucent:
                    mix(target, colours, clear)

    with cgutils.for_range(builder, strip.lines) as loop:
        to = builder.mul(loop.index, strip.target_stride)
        target = pointer(strip.target, to, channels)
        fits = builder.icmp_signed("<=", builder.add(to, _LONG(LANES)), strip.room)
        with builder.if_else(fits, likely=True) as (in_place, at_the_end):
            with in_place:
                blend_lanes(target, loop.index)
            with at_the_end:  # whole lanes would reach past the picture, so work on a copy
                cgutils.raw_memcpy(builder, spare, target, strip.width, channels)
                blend_lanes(builder.bitcast(spare, target.type), loop.index)
                cgutils.raw_memcpy(builder, target, spare, strip.width, channels)


def _blend(_typing: Any, *_strip: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        strip = _Strip(*cgutils.unpack_tuple(builder, arguments[0]))
        for channels, mirrored in ((1, False), (1, True), (3, False), (3, True)):
            chosen = builder.and_(
                builder.icmp_signed("==", strip.channels, _LONG(channels)),
                builder.icmp_signed("==", strip.mirrored, _LONG(int(mirrored))),
            )
            with builder.if_then(chosen):
                _blend_strip(builder, strip, channels, mirrored)

    return types.void(types.StarArgTuple([types.int64] * len(_Strip._fields))), generate


def _clear(_typing: Any, _address: Any, _size: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        cgutils.memset(builder, builder.inttoptr(arguments[0], _BYTE.as_pointer()), arguments[1], 0)

    return types.void(types.int64, types.int64), generate


def _publish(_typing: Any, _address: Any) -> Any:
    """Sets a flag, so that a thread that sees it also sees all that was written before."""

    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
        flag = builder.inttoptr(arguments[0], _LONG.as_pointer())
        builder.atomic_rmw("xchg", flag, _LONG(1), "release")

    return types.void(types.int64), generate


def _is_published(_typing: Any, _address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        flag = builder.inttoptr(arguments[0], _LONG.as_pointer())
        return builder.load_atomic(flag, "acquire", 8)

    return types.int64(types.int64), generate


def on_stack(record: np.dtype[np.void]) -> Callable[[], Any]:
    """Makes a function that gives its caller a blank record, which lasts until that returns."""

    def generate(context: Any, builder: Any, signature: Any, _arguments: Any) -> Any:
        with builder.goto_entry_block():
            space = builder.alloca(ir.ArrayType(_LONG, -(-record.itemsize // 8)))
        return builder.bitcast(space, context.get_value_type(signature.return_type))

    def blank(_typing: Any) -> Any:
        return numba.from_dtype(record)(), generate

    made: Callable[[], Any] = intrinsic(blank)
    return made


blend, clear, publish, is_published = map(intrinsic, (_blend, _clear, _publish, _is_published))
