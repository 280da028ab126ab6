"""Just enough of a Z80 assembler for a program that keeps every number in RAM."""

from contextlib import contextmanager

# The jump that skips a block, by the comparison that enters it.
_SKIP_UNLESS = {"==": 0xC2, "!=": 0xCA, "<": 0xD2, ">=": 0xDA}


class Cell(int):
    """The address of a byte. As an operand it means that byte, where a plain int is a constant."""

    def at(self, offset):
        return Cell(self + offset)


class Program:
    def __init__(self):
        self.code = bytearray()

    def emit(self, *opcodes, word=None):
        self.code += bytes(opcodes) + (b"" if word is None else word.to_bytes(2, "little"))

    def _load(self, operand):
        self.emit(0x3A, word=operand) if isinstance(operand, Cell) else self.emit(0x3E, operand)

    def _apply(self, opcode, left, right):
        self._load(right)
        self.emit(0x47)  # ld b, a
        self._load(left)
        self.emit(opcode)

    def set(self, cell, operand):
        self._load(operand)
        self.emit(0x32, word=cell)

    def add(self, cell, operand):
        self._apply(0x80, cell, operand)
        self.emit(0x32, word=cell)

    def subtract(self, cell, operand):
        self._apply(0x90, cell, operand)
        self.emit(0x32, word=cell)

    def keep_new_bits(self, cell, now, before):
        self._load(before)
        self.emit(0x2F, 0x47)  # cpl; ld b, a
        self._load(now)
        self.emit(0xA0, 0x32, word=cell)  # and b

    @contextmanager
    def when(self, left, comparison, right):
        """Runs the block if the comparison holds, or for "&" if the two share a bit."""
        self._apply(0xA0 if comparison == "&" else 0xB8, left, right)
        self.emit(_SKIP_UNLESS.get(comparison, 0xCA), word=0)
        end = len(self.code)
        yield
        self.code[end - 2 : end] = len(self.code).to_bytes(2, "little")
