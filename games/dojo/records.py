"""Turns an annotated class into a NumPy record type, so compiled code has checked, named fields.

A field is an `int` (32 bits), a `bool`, another record, `Long`, `Short`, or a fixed-size array
written `Annotated[list[item], length]`. The classes are never instantiated.
"""

from typing import Annotated, Any, TypeAlias, get_args, get_origin, get_type_hints

import numpy as np

Long: TypeAlias = Annotated[int, np.int64]
Short: TypeAlias = Annotated[int, np.int16]


def record_type(annotation: Any) -> np.dtype[Any]:
    if get_origin(annotation) is Annotated:
        base, detail = get_args(annotation)
        if get_origin(base) is list:
            return np.dtype((record_type(get_args(base)[0]), (detail,)))
        return np.dtype(detail)  # type: ignore[no-any-return]
    if annotation in (int, bool):
        return np.dtype(np.int32 if annotation is int else np.bool_)
    fields = get_type_hints(annotation, include_extras=True)
    return np.dtype([(name, record_type(kind)) for name, kind in fields.items()], align=True)
