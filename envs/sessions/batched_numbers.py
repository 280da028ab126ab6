"""Calls a function of numbers once for many matches, where that cannot change what it returns.

NumPy's arrays would not do: their `True + True` is `True`, their integers overflow, and their
`max` runs over all the matches.
"""

import builtins
import dis
import operator
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from itertools import repeat
from types import CodeType, FunctionType
from typing import Any, NoReturn

_BINARY = "add sub mul truediv floordiv mod pow and or xor lshift rshift"
_COMPARISONS = "eq ne lt le gt ge"
_UNARY = "abs neg pos invert"
# With these, a function could keep a state, or tell a column from a number.
_IMPURE = (
    *("LOAD_ATTR", "LOAD_METHOD", "STORE_ATTR", "STORE_GLOBAL", "DELETE_", "IMPORT_"),
    *("IS_OP", "PUSH_EXC_INFO", "MATCH_", "LOAD_BUILD_CLASS"),
)
_PURE_BUILTINS = (abs, sum, len, range, zip)


class BatchedNumber:
    """One number for each match. Each operator is Python's own, applied to each of them.

    Whatever needs a single number, such as `if` or `max`, raises `TypeError`.
    """

    def __init__(self, get_values: Callable[[], list[Any]]) -> None:
        self._get_values = get_values

    @cached_property
    def values(self) -> list[Any]:
        return self._get_values()

    def _refuse(self, *_: object) -> NoReturn:
        raise TypeError("This needs a single number.")

    __bool__ = __hash__ = __repr__ = __format__ = _refuse


def _add_operator(name: str, function: Callable[..., Any], reflected: bool = False) -> None:
    def apply(column: BatchedNumber, *others: Any) -> BatchedNumber:
        if not all(isinstance(other, BatchedNumber | int | float) for other in others):
            raise TypeError("This is not a number.")
        operands: list[Iterable[Any]] = [column.values]
        operands += (o.values if isinstance(o, BatchedNumber) else repeat(o) for o in others)
        values = list(map(function, *(operands[::-1] if reflected else operands)))
        return BatchedNumber(lambda: values)

    setattr(BatchedNumber, name, apply)


for _name in f"{_BINARY} {_COMPARISONS} {_UNARY}".split():
    _add_operator(f"__{_name}__", getattr(operator, f"__{_name}__"))
for _name in _BINARY.split():
    _add_operator(f"__r{_name}__", getattr(operator, f"__{_name}__"), reflected=True)


def is_pure(value: object, callers: tuple[object, ...] = ()) -> bool:
    """Tells whether it is a constant, or a function that can reach only such things."""
    if value is None or type(value) in (int, float, bool, str):
        return True
    if any(value is each for each in (*callers, *_PURE_BUILTINS)):
        return True
    if isinstance(value, tuple):
        return all(is_pure(each, callers) for each in value)
    if not isinstance(value, FunctionType):
        return False
    reached = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
    reached += (cell.cell_contents for cell in value.__closure__ or ())
    for step in _instructions(value.__code__):
        sets_outer = step.opname == "STORE_DEREF" and step.argval in value.__code__.co_freevars
        if sets_outer or step.opname.startswith(_IMPURE):
            return False
        if step.opname == "LOAD_GLOBAL":
            reached.append(value.__globals__.get(step.argval, vars(builtins).get(step.argval)))
    return all(is_pure(each, (*callers, value)) for each in reached)


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
