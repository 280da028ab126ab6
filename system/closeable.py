"""A base class for whatever is opened in a `with` statement."""

from abc import ABC, abstractmethod
from typing import Self


class Closeable(ABC):
    @abstractmethod
    def close(self) -> None: ...

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
