import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from kumite.engine.registry import games
from kumite.engine.setup import MAX_SEED, SeatSetup, Setup
from kumite.engine.spec import GameSpec, Mode
from kumite.replays.frames import Checksum, ConsoleLine, checksum_of
from kumite.replays.storage import codec

tables = arrays(np.int32, array_shapes(min_dims=2, max_dims=2, min_side=0, max_side=12))


@given(tables)
def test_any_table_comes_back_exactly(table):
    assert np.array_equal(codec.unpack_table(codec.pack_table(table), *table.shape), table)


def test_the_stored_form_of_a_table_never_changes():
    packed = codec.pack_table(np.array([[1, 300], [0, 300]], np.int32))
    assert packed[0] == 1
    assert codec.unpack(packed) == bytes([2, 1, 88, 0, 0, 0, 2, 0]) + bytes(8)


@given(tables, st.data())
def test_damage_is_noticed_or_harmless(table, data):
    blob = bytearray(codec.pack_table(table))
    blob[data.draw(st.integers(0, len(blob) - 1))] ^= data.draw(st.integers(1, 255))
    try:
        unpacked = codec.unpack_table(bytes(blob), *table.shape)
    except codec.Damaged:
        return
    assert np.array_equal(unpacked, table)


@given(st.binary(max_size=40))
def test_noise_is_refused(noise):
    with pytest.raises(codec.Damaged):
        codec.unpack_table(b"\x01" + noise, 3, 3)


@given(
    st.lists(st.builds(ConsoleLine, frame=st.integers(0, 2**31), seat=st.sampled_from([0, None])))
)
def test_console_lines_come_back(lines):
    assert codec.unpack_lines(ConsoleLine, codec.pack_lines(lines)) == lines


def test_specs_and_setups_come_back():
    for entry in games():
        assert codec.from_json(GameSpec, codec.to_json(entry.spec)) == entry.spec
    setup = Setup(MAX_SEED, (SeatSetup(3), SeatSetup(0, ("Ren",), 2)), Mode.ARCADE, -2, True)
    assert codec.from_json(Setup, codec.to_json(setup)) == setup


@given(arrays(np.int32, 20), st.integers(0, 10), st.integers(0, 19))
def test_the_checksum_ignores_cuts_and_notices_any_change(numbers, cut, place):
    rows = numbers.view([("a", "<i4"), ("b", "<i4")])
    pieces = Checksum()
    pieces.add(rows[:cut])
    pieces.add(rows[cut:])
    assert str(pieces) == checksum_of(rows)
    numbers[place] ^= 1
    assert str(pieces) != checksum_of(rows)
