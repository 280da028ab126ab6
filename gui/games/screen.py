"""The game that is being mapped, with bars for what the mapper reads from it."""

from PySide6.QtCore import QRect, QRectF, QSize, Qt
from PySide6.QtGui import QFocusEvent, QImage, QKeyEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from kumite.gui import theme
from kumite.gui.devices.controls import Controls
from kumite.gui.devices.keyboard import key_name, physical_key
from kumite.gui.games.session import Glance

_BAND, _BAR, _CLOCK_WIDTH, _PADDING = 68, 14, 84, 14
_SIDES = (Qt.AlignmentFlag.AlignLeft, Qt.AlignmentFlag.AlignRight)
_USUAL_POINTS = 10  # which fill a bar, where no number of them is known to win


class MappingScreen(QWidget):
    """While it has the focus, keys are the two pads."""

    def __init__(self, aspect: float, controls: Controls) -> None:
        super().__init__()
        self.glance: Glance | None = None
        self.points_to_win = 0
        self._aspect, self._controls = aspect, controls
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("The game")
        self.setMinimumSize(320, 240)

    @property
    def values(self) -> dict[str, list[int]]:
        """What the bars show, by field."""
        return {each.field: now for each, now in self.glance.readings} if self.glance else {}

    def show_glance(self, glance: Glance) -> None:
        self.glance = glance
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), theme.colour(theme.STAGE))
            if self.glance is None:
                return
            # The bars lie above the picture, so that the game's own stay in view beside them.
            room = self.rect().adjusted(0, _BAND if self.glance.readings else 0, 0, 0)
            size = QSize(round(1000 * self._aspect), 1000)
            place = QRect()
            place.setSize(size.scaled(room.size(), Qt.AspectRatioMode.KeepAspectRatio))
            place.moveCenter(room.center())
            height, width, _ = self.glance.picture.shape
            data = self.glance.picture.tobytes()
            image = QImage(data, width, height, width * 3, QImage.Format.Format_RGB888)
            painter.drawImage(place, image)
            if self.glance.readings:
                self._paint_readings(painter, self.glance)

    def _paint_readings(self, painter: QPainter, glance: Glance) -> None:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        values = self.values
        score = next(each for each, _ in glance.readings if each.field in ("health", "points"))
        now = values[score.field]
        full = score.high
        if score.field == "points":
            full = self.points_to_win or max(*now, _USUAL_POINTS)
        width = (self.width() - _CLOCK_WIDTH) / 2 - _PADDING
        for seat, side in enumerate(_SIDES):
            box = QRectF(self.width() - _PADDING - width if seat else _PADDING, 7, width, 18)
            painter.setFont(theme.font(bold=True))
            painter.setPen(theme.colour(theme.SEATS[seat]))
            painter.drawText(box, side, f"P{seat + 1} {score.field}: {now[seat]}")
            _paint_bar(painter, box.translated(0, 20), seat, now[seat] / max(full, 1))
            painter.setFont(theme.font(11))
            painter.setPen(theme.colour(theme.MUTED))
            painter.drawText(box.translated(0, 39), side, _details(values, seat))
        if "timer" in values:
            painter.setFont(theme.font(24, bold=True))
            painter.setPen(theme.colour(theme.TEXT))
            middle = QRectF(0, 0, self.width(), _BAND - 4)
            painter.drawText(middle, Qt.AlignmentFlag.AlignCenter, _clock(glance, values))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            event.setAccepted(self._controls.press_key(physical_key(event), key_name(event)))

    def keyReleaseEvent(self, event: QKeyEvent) -> None:
        if not event.isAutoRepeat():
            self._controls.release(physical_key(event))

    def focusOutEvent(self, event: QFocusEvent) -> None:
        self._controls.release_keys()


def _paint_bar(painter: QPainter, box: QRectF, seat: int, share: float) -> None:
    bar = QRectF(box.left(), box.top(), box.width(), _BAR)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.colour(theme.RAISED))
    painter.drawRoundedRect(bar, 4, 4)
    empty = bar.width() * (1 - min(max(share, 0), 1))
    painter.setBrush(theme.colour(theme.SEATS[seat]))
    painter.drawRoundedRect(bar.adjusted(empty if seat else 0, 0, 0 if seat else -empty, 0), 4, 4)


def _details(values: dict[str, list[int]], seat: int) -> str:
    titles = {"x": "x", "y": "y", "win_counter": "rounds won"}
    return "    ".join(f"{titles[name]} {values[name][seat]}" for name in titles if name in values)


def _clock(glance: Glance, values: dict[str, list[int]]) -> str:
    [seconds] = values["timer"]
    has_minutes = any(each.higher and each.higher.times == 60 for each, _ in glance.readings)
    return f"{seconds // 60}:{seconds % 60:02}" if has_minutes else str(seconds)
