"""What can be typed next in a bot: the observation's keys and their values, and the actions."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kumite.agents.controllers.script import specials_in
from kumite.agents.specials import names_in
from kumite.engine.pad import MOVE_NAMES
from kumite.engine.spec import GameSpec
from kumite.engine.view import Layout, ViewSettings

_HELPERS = ("back", "forward", "observation", "report", "special")
_LONGEST_LINE = 500  # a longer one is data, and slow to search
_LEAST_LETTERS = 3  # of a name outside quotes
# A line up to a string that is still open, outside any comment.
_OPEN_STRING = re.compile(r"""((?:[^"'#]|"[^"]*"|'[^']*')*)(["'])([\w+]*)""")
_OPEN_NAME = re.compile(r"""(?:[^"'#]|"[^"]*"|'[^']*')*?(?<![\w.])(\w+)""")
_SUBSCRIPT = re.compile(r"""(\w+)(?:["']\])?(?:\[|\.get\()$""")
_CALL = re.compile(r"(special|forward|back)\([^()]*,\s*$")
_COMPARISON = re.compile(
    r"""(\w+)(?:["']\])?\s*(?:[=!]=|(?:not )?\bin\b)\s*[(\[{]?(?:[^\s,]+,\s*)*$"""
)


class Completion(NamedTuple):
    words: Sequence[str] = ()
    typed: str = ""  # of the word so far
    quote: str = ""  # that opened it


class Vocabulary:
    def __init__(self, spec: GameSpec, settings: ViewSettings) -> None:
        layout = Layout(spec, settings, 0)
        self._top = list(dict.fromkeys(path[0] for path in layout.paths))
        self._groups = {path[0] for path in layout.paths if len(path) > 1}
        self._inner = list(dict.fromkeys(path[1] for path in layout.paths if len(path) > 1))
        self._values = {entry.path[-1]: entry.labels for entry in layout.entries}
        attacks = (name for name in layout.actions.attack_names if not name.startswith("special_"))
        self._actions = list(dict.fromkeys((*MOVE_NAMES, *attacks)))
        self._specials = names_in(specials_in(spec))

    def complete(self, line: str) -> Completion:
        """`line` is the text before the cursor."""
        if len(line) > _LONGEST_LINE:
            return Completion()
        if found := _OPEN_STRING.fullmatch(line):
            before, quote, typed = found.groups()
            words = self._strings_after(before)
        elif (found := _OPEN_NAME.fullmatch(line)) and len(found[1]) >= _LEAST_LETTERS:
            words, quote, typed = _HELPERS, "", found[1]
        else:
            return Completion()
        fitting = [word for word in words if word.casefold().startswith(typed.casefold())]
        return Completion([] if fitting == [typed] else fitting, typed, quote)

    def _strings_after(self, before: str) -> Sequence[str]:
        if before.endswith(('"', "'")) or re.search(r"(print|report)\($", before):
            return ()  # a docstring or a message
        if found := _CALL.search(before):
            return self._specials if found[1] == "special" else ("up", "down")
        if found := _SUBSCRIPT.search(before):
            if found[1] in self._groups:
                return self._inner
            return self._top if found[1].startswith("obs") else [*self._top, *self._inner]
        if (found := _COMPARISON.search(before)) and found[1] in self._values:
            return self._values[found[1]]
        return self._actions
