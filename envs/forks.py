"""Tells environments that their program has forked. The child has none of its parent's threads."""

import os
from typing import Protocol
from weakref import WeakSet

FORKED = (
    "This process is a fork, and the episode belongs to its parent. "
    "Call reset() to start one here, or make the environment in this process."
)


class Forkable(Protocol):
    def after_fork(self) -> None: ...


_followers: WeakSet[Forkable] = WeakSet()
_inherited: list[object] = []


def follow_forks(follower: Forkable) -> None:
    _followers.add(follower)


def leave_to_parent(*parts: object) -> None:
    """Keeps these from being freed, which could close what the parent still uses."""
    _inherited.extend(parts)


def _tell_followers() -> None:
    for follower in list(_followers):
        follower.after_fork()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_tell_followers)
