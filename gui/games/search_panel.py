"""The search by hand: narrow the addresses, watch them, and give one a meaning."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QFrame, QHeaderView, QLineEdit, QTableWidget, QTableWidgetItem

from kumite.games.emulated.gamefiles.model import GameFile
from kumite.games.emulated.mapping.finder import SHARED_FIELDS, Finder
from kumite.games.emulated.mapping.search import Change
from kumite.gui import theme
from kumite.gui.games.session import MOST_SHOWN, MappingThread, SearchGlance
from kumite.gui.widgets.basics import action, button, drop_down, label
from kumite.gui.widgets.layouts import STRETCH, Grow, column, row
from kumite.system.words import counted

_TYPES = {
    "u8": "A byte",
    "bcd8": "Two decimal digits",
    "u16": "16 bits",
    "s16": "16 bits, signed",
    "s8": "A byte, signed",
    "bcd16": "Four decimal digits",
    "u32": "32 bits",
    "s32": "32 bits, signed",
}
_STARTS = {"versus": "Two players", "p1": "P1 against the CPU", "p2": "P2 against the CPU"}
_KEYS = {Change.DOWN: "F5", Change.UP: "F6", Change.STAYED: "F7", Change.CHANGED: "F8"}


def _title(name: str, seat: int) -> str:
    return name if name in SHARED_FIELDS else f"P{seat + 1} {name}"


class SearchPanel(QFrame):
    used = Signal()  # so the keys can go back to the game
    complained = Signal(str)

    def __init__(self, game: MappingThread) -> None:
        super().__init__()
        self.setProperty("role", "card")
        font = QFont(theme.font())
        font.setFeature(QFont.Tag("calt"), 0)  # or the x of 0x80 becomes a multiplication sign
        self.unwritten = self.has_written = False
        self._game = game
        self._glance: SearchGlance | None = None
        self.types = drop_down("Type of number")
        for name, title in _TYPES.items():
            self.types.addItem(title, name)
        self.types.activated.connect(self.start_over)
        self.equals = QLineEdit(placeholderText="A number")
        self.equals.setAccessibleName("The number that it equals now")
        self.equals.returnPressed.connect(self._narrow_to_number)
        self.changes = {
            change: button(change.capitalize(), partial(self.narrow, change)) for change in Change
        }
        for change, keys in _KEYS.items():
            command = action(
                self, f"Since the last step, it {change}", keys, self.changes[change].click
            )
            self.changes[change].setToolTip(command.toolTip())
        undo = action(self, "Undo", "Ctrl+Z", lambda: game.order_finder(lambda f: f.search.undo()))
        self.count, self.found = label(role="muted"), label(role="muted", wrap=True)
        self.table = self._make_table()
        self.meanings = drop_down("What the address holds")
        self.meanings.setMinimumWidth(190)
        self.highest = QLineEdit(placeholderText="Max")
        self.highest.setAccessibleName("The highest value that it takes")
        self.highest.setToolTip("Left empty: the known range, or else all that the type can hold")
        for showing_addresses in (self.table, self.found):
            showing_addresses.setFont(font)
        self.use = button("Use", self._assign)
        self.starts = drop_down("The kind of match that starts here", _STARTS)
        self.note = label(role="muted", wrap=True)
        self.setLayout(
            column(
                row(
                    label("Find a number", "heading"),
                    STRETCH,
                    self.types,
                    button("Start over", self.start_over),
                    gap=6,
                ),
                row(*self.changes.values(), gap=6),
                row(
                    self.equals,
                    button("Equals", self._narrow_to_number),
                    button("Undo", undo.trigger),
                    gap=6,
                ),
                self.count,
                self.table,
                row(label("It is"), self.meanings, self.highest, self.use, gap=6),
                self.found,
                row(Grow(self.starts), button("Start here", self.save_start, keys="F2"), gap=6),
                row(
                    Grow(self.note), button("Write game file", self.write, "primary", keys="Ctrl+S")
                ),
                gap=8,
                margin=16,
            )
        )

    def _make_table(self) -> QTableWidget:
        table = QTableWidget(0, 3)
        table.setShowGrid(False)
        table.setAccessibleName("Addresses")
        table.setHorizontalHeaderLabels(["Address", "Now", "Before"])
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        table.horizontalHeader().setHighlightSections(False)
        table.verticalHeader().hide()
        table.setTabKeyNavigation(False)
        table.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
        table.setSelectionBehavior(QTableWidget.SelectionBehavior.SelectRows)
        table.setSelectionMode(QTableWidget.SelectionMode.SingleSelection)
        return table

    def start_over(self) -> None:
        number_type = self.types.currentData()
        self._game.order_finder(lambda finder: finder.new_search(number_type))
        self.used.emit()

    def narrow(self, by: Change | int) -> None:
        self._game.order_finder(lambda finder: finder.narrow(by))
        self.used.emit()

    def show_glance(self, glance: SearchGlance) -> None:
        if self._glance is None:
            for name in glance.field_names:
                for seat in (0,) if name in SHARED_FIELDS else (0, 1):
                    self.meanings.addItem(_title(name, seat), f"{name} {seat}")
        self._glance = glance
        left = glance.addresses_left
        advice = f" The first {MOST_SHOWN} are shown." if left > MOST_SHOWN else ""
        advice = advice if left else " Undo, or try another type of number."
        self.count.setText(f"{counted(left, 'address')} left.{advice}")
        self.table.setRowCount(len(glance.candidates))
        for line, (candidate, now) in enumerate(glance.candidates):
            for place, text in enumerate((f"0x{candidate.address:X}", now, candidate.value)):
                if item := self.table.item(line, place):
                    item.setText(str(text))
                else:
                    self.table.setItem(line, place, QTableWidgetItem(str(text)))
        if glance.candidates and self.table.currentRow() < 0:
            self.table.selectRow(0)
        self.use.setEnabled(bool(glance.candidates))
        self.found.setText(
            "   ".join(f"{_title(*key)}: {now} (0x{f.address:X})" for key, f, now in glance.found)
        )
        self.found.setVisible(bool(glance.found))

    def _number(self, edit: QLineEdit) -> int | None:
        text = edit.text().strip().lower()
        try:
            number = int(text, 16 if text.startswith("0x") else 10)
        except ValueError:
            number = None
        if number is None or abs(number) >= 2**32:
            self.complained.emit("Type a whole number, such as 160 or 0xA0.")
            return None
        return number

    def _narrow_to_number(self) -> None:
        if (number := self._number(self.equals)) is not None:
            self.narrow(number)

    def _assign(self) -> None:
        if self._glance is None or self.table.currentRow() < 0:
            return
        candidate, _ = self._glance.candidates[self.table.currentRow()]
        name, seat = self.meanings.currentData().split()
        highest = self._number(self.highest) if self.highest.text().strip() else None
        if highest is None and self.highest.text().strip():
            return

        def assign(finder: Finder) -> str:
            finder.assign(name, int(seat), candidate.address, highest)
            return f"Using 0x{candidate.address:X} for {_title(name, int(seat))}."

        self._change(assign)

    def save_start(self) -> None:
        path = self.starts.currentData()

        def save(finder: Finder) -> str:
            finder.save_start(path)
            return f"{_STARTS[path]} will start here, once the game file is written."

        self._change(save)

    def write(self) -> None:
        def show(file: GameFile) -> None:
            self.unwritten, self.has_written = False, True
            self.note.setText(f"Wrote {file.path.name}. Next, verify its map on the Games page.")

        self._game.order_finder(Finder.write, show)
        self.used.emit()

    def _change(self, work: Callable[[Finder], str]) -> None:
        self.unwritten = True
        self._game.order_finder(work, self.note.setText)
        self.used.emit()
