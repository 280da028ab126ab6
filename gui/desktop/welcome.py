"""The page that a first start shows, with three ways to begin."""

from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QPixmap
from PySide6.QtWidgets import QFrame, QLabel, QPushButton

from kumite.gui import theme
from kumite.gui.context import Context, Page
from kumite.gui.widgets.basics import button, label
from kumite.gui.widgets.layouts import STRETCH, column, frame, row
from kumite.matches.request import MatchRequest
from kumite.resources import RESOURCES

_PORTRAIT = 96


class Welcome(Page):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.buttons: dict[str, QPushButton] = {}
        keys = context.settings.keys[0]
        up, down, left, right = keys[:4]
        move, punch, kick = (
            "\N{NO-BREAK SPACE}".join(group)
            for group in ((up, left, down, right), keys[4:7], keys[7:10])
        )
        cards = (
            self._card(
                "Watch",
                "A trained agent fights a scripted one. Press 1 or 2 to take a seat yourself.",
                ("ren", "gorm"),
                {"Watch a fight": partial(self._start, "student", "brawler")},
            ),
            self._card(
                "Play",
                f"Fight the CPU with a gamepad or the keys: {move} to move, {punch} to punch, "
                f"{kick} to kick.",
                ("suzu",),
                {"Fight the CPU": partial(self._start, "human", "cpu:2", ("Suzu",))},
            ),
            self._card(
                "Add your own",
                "Write a bot in Python beside a live fight, or bring the ROMs that you own.",
                ("vesna",),
                {
                    "Write a bot": partial(context.edit_wanted.emit, "", None),
                    "Add games": partial(context.page_wanted.emit, "Games"),
                },
            ),
        )
        self.setFocusProxy(self.buttons["Watch a fight"])
        heading = (
            _centred("Welcome to Kumite", "title"),
            _centred("Train, watch and fight fighting-game AI.", "muted"),
        )
        foot = _centred("Kumite sends nothing about you to anyone. Press F1 for help.", "muted")
        body = (column(*heading, gap=6), row(STRETCH, *cards, STRETCH, gap=20), foot)
        self.setLayout(column(STRETCH, *body, STRETCH, gap=32, margin=theme.MARGIN))

    def _start(self, first: str, second: str, pictured: tuple[str, ...] = ()) -> None:
        self.context.match_wanted.emit(MatchRequest((first, second), characters=(pictured, ())))

    def _card(
        self,
        title: str,
        text: str,
        fighters: tuple[str, ...],
        choices: dict[str, Callable[[], object]],
    ) -> QFrame:
        for words, on_click in choices.items():
            self.buttons[words] = button(words, on_click, "" if self.buttons else "primary")
            self.buttons[words].setFixedHeight(40)
        portraits = row(STRETCH, *map(_portrait, fighters), STRETCH)
        buttons = row(*(self.buttons[words] for words in choices), gap=8)
        texts = (_centred(title, "heading"), _centred(text, "muted"))
        card = frame(column(portraits, *texts, STRETCH, buttons, margin=22))
        card.setFixedSize(300, 320)
        return card


def _centred(text: str, role: str) -> QLabel:
    result = label(text, role, wrap=True)
    result.setAlignment(Qt.AlignmentFlag.AlignHCenter)
    return result


def _portrait(fighter: str) -> QLabel:
    # Doubled first, so that a fine screen keeps the pixels' edges.
    picture = QPixmap(RESOURCES / "dojo" / "portraits" / f"{fighter}-0.png")
    picture = picture.scaled(2 * _PORTRAIT, 2 * _PORTRAIT)
    picture.setDevicePixelRatio(2)
    result = QLabel()
    result.setPixmap(picture)
    return result
