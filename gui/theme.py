"""Colours, type and spacing. Style a widget by giving it a `role` that the sheet below knows."""

import sys
from functools import cache

from PySide6.QtGui import QColor, QFont, QFontDatabase, QPalette
from PySide6.QtWidgets import QApplication

from kumite.resources import RESOURCES

STAGE = "#090b0f"  # around the fight
BACKGROUND = "#0f1218"
SURFACE = "#161a22"
RAISED = "#202632"
HOVER = "#2a3140"
LINE = "#2a303d"
TEXT = "#e9edf4"
MUTED = "#98a2b3"
FAINT = "#636d7e"
ACCENT = "#e0393e"
ACCENT_HOVER = "#ee5054"
DANGER = "#ff8589"
GOOD = "#4fd1a1"
STAR = "#ffd84d"
BEHIND = "#c58bff"  # the opposite of GOOD on a scale, and apart from it for every eye
# Blue and orange stay apart under every common kind of colour blindness.
SEATS = ("#4cb8ff", "#ff9f43")
STRENGTHS = ("#b5f0e0", "#ffd84d", "#ff5d73")  # light, medium and heavy buttons
BOXES = {"hurt": "#46e08c", "hit": "#ff4057", "throw": "#c58bff"}
METER = {
    "startup": "#46e08c",
    "active": "#ff5d73",
    "recovery": "#5b9bff",
    "stun": "#ffd84d",
    "down": "#c58bff",
    "moving": "#98a2b3",
}
MARKED = "#ffd84d"  # bookmarks, and values that have just changed
SHADES = (*METER.values(), "#4fd1d9", "#ff9f43", "#ff8fd8", "#b5e05a")  # to tell things apart

GAP = 12
MARGIN = 28
TEXT_SIZE = 13

_LINUX_FAMILIES = ("Inter", "Adwaita Sans", "Noto Sans", "Ubuntu", "Cantarell", "Roboto")
_ICONS = (RESOURCES / "icons").as_posix()
_SHEET = f"""
QLabel[role=title] {{ font-size: 22px; font-weight: 600; }}
QLabel[role=figure] {{ font-size: 26px; font-weight: 600; }}
QLabel[role=heading] {{ font-size: 15px; font-weight: 600; }}
QLabel[role=muted] {{ color: {MUTED}; }}
QLabel[role=rung] {{ background: {RAISED}; border-radius: 6px; padding: 5px; }}
QFrame[role=card] {{ background: {SURFACE}; border: 1px solid {LINE}; border-radius: 12px; }}
QFrame[role=ring] {{ border: 1px solid {TEXT}; border-radius: 6px; }}
QFrame[role=bar] {{ background: {SURFACE}; }}
QFrame[role=notice] {{ background: {SURFACE}; border: 1px solid {HOVER}; border-radius: 10px; }}
QFrame[role=banner] {{ background: #33191d; border: 1px solid #6b2a30; border-radius: 8px; }}
QFrame[role=banner][flush=true] {{ border: none; border-radius: 0; }}
QPushButton, QComboBox, QLineEdit, QSpinBox {{
    background: {RAISED}; border: 1px solid {LINE}; border-radius: 8px; padding: 7px 12px;
    outline: none;
}}
QPushButton:hover, QComboBox:hover {{ background: {HOVER}; }}
QPushButton:checked {{ background: #394257; font-weight: 600; }}
QPushButton[role=primary] {{
    background: {ACCENT}; border: 2px solid {ACCENT}; color: white; font-weight: 600;
}}
QPushButton[role=primary]:hover {{ background: {ACCENT_HOVER}; }}
QPushButton[role=tab] {{ background: transparent; border-color: transparent; color: {MUTED}; font-weight: 600; }}
QPushButton[role=tab]:hover, QPushButton[role=tab]:checked {{ background: {HOVER}; color: {TEXT}; }}
QPushButton::menu-indicator {{ width: 0; }}
QPushButton:disabled, QComboBox:disabled {{ background: {SURFACE}; border-color: {LINE}; color: {FAINT}; }}
QToolButton {{ border: 1px solid transparent; border-radius: 8px; padding: 6px; }}
QToolButton:hover, QToolButton:checked {{ background: {HOVER}; }}
QToolButton:disabled {{ color: {FAINT}; }}
QToolButton[role=tool] {{ color: {MUTED}; font-size: 11px; padding: 2px 0 0 0; min-width: 44px; }}
QToolButton[role=tool]:checked {{ color: {TEXT}; }}
QToolButton[role=tool]:disabled {{ color: {FAINT}; }}
QMenuBar {{ background: {SURFACE}; color: {MUTED}; border-bottom: 1px solid {LINE}; padding-left: 4px; }}
QMenuBar::item {{ padding: 3px 10px; border-radius: 5px; background: transparent; }}
QMenuBar::item:selected {{ background: {HOVER}; color: {TEXT}; }}
QMenu::separator {{ height: 1px; background: {HOVER}; margin: 4px 8px; }}
QToolButton[role=page] {{ color: {MUTED}; font-size: 11px; padding: 5px 0 3px 0; }}
QToolButton[role=page]:checked {{ color: {TEXT}; }}
QPushButton:focus, QPushButton[role=tab]:focus, QPushButton[role=primary]:focus, QToolButton:focus, QComboBox:focus,
QLineEdit:focus, QSpinBox:focus {{ border-color: {TEXT}; }}
QLineEdit, QSpinBox, QPlainTextEdit {{ selection-background-color: #35608f; }}
QSpinBox::up-button, QSpinBox::down-button {{ width: 0; border: none; }}
/* On Wayland, a dialog may have no frame or shadow to set it off. */
QDialog {{ border: 1px solid {FAINT}; }}
QDialogButtonBox {{ button-layout: 1; }}
QComboBox {{ combobox-popup: 0; padding-right: 14px; }}
QComboBox::drop-down {{ border: none; width: 28px; }}
QComboBox::down-arrow {{ image: url("{_ICONS}/chevron.svg"); width: 18px; height: 18px; }}
QComboBox QLineEdit {{ background: transparent; border: none; padding: 0; }}
QComboBox QAbstractItemView, QListView#choices, QMenu {{
    background: {RAISED}; border: 1px solid {HOVER}; padding: 4px; outline: none;
}}
QComboBox QAbstractItemView::item, QListView#choices::item, QMenu::item {{ padding: 6px 12px; border-radius: 5px; }}
QComboBox QAbstractItemView::item:selected, QListView#choices::item:selected, QMenu::item:selected {{ background: #394257; color: {TEXT}; }}
QMenu::indicator {{ width: 16px; height: 16px; left: 6px; }}
QMenu::indicator:checked {{ image: url("{_ICONS}/tick.svg"); }}
QCheckBox {{ spacing: 9px; }}
QCheckBox::indicator {{ width: 16px; height: 16px; background: {RAISED}; border: 1px solid {FAINT}; border-radius: 4px; }}
QCheckBox::indicator:checked {{ image: url("{_ICONS}/tick.svg"); }}
QToolTip {{ background: {RAISED}; color: {TEXT}; border: 1px solid {HOVER}; padding: 5px; }}
QTableView {{
    background: {SURFACE}; border: 1px solid {LINE}; border-radius: 12px; padding: 4px;
    outline: none;
}}
QListView[role=gallery] {{ background: transparent; border: none; outline: none; }}
QListView[role=gallery] QScrollBar {{ background: {BACKGROUND}; }}
QTableView::item {{ padding: 0 8px; border-bottom: 1px solid {RAISED}; }}
QTableView::item:selected {{ background: {HOVER}; }}
QHeaderView, QHeaderView::section {{ background: {SURFACE}; color: {MUTED}; border: none; }}
QHeaderView::section {{ padding: 8px 11px; border-bottom: 1px solid {LINE}; }}
QPlainTextEdit, QScrollArea, QScrollArea > QWidget > QWidget {{ background: transparent; border: none; }}
QScrollBar {{ background: {SURFACE}; width: 10px; height: 10px; }}
QScrollBar::handle {{ background: #394257; border-radius: 3px; margin: 2px; min-height: 28px; }}
QScrollBar::handle:disabled {{ background: transparent; }}
QScrollBar::add-line, QScrollBar::sub-line {{ width: 0; height: 0; }}
QScrollBar::add-page, QScrollBar::sub-page {{ background: none; }}
QDialogButtonBox {{ dialogbuttonbox-buttons-have-icons: 0; }}
QSlider {{ min-height: 22px; }}
QSlider::groove:horizontal {{ background: {HOVER}; height: 4px; border-radius: 2px; }}
QSlider::sub-page:horizontal {{ background: {ACCENT}; border-radius: 2px; }}
QSlider::handle:horizontal {{ background: {MUTED}; width: 14px; margin: -5px 0; border-radius: 7px; }}
QSlider::handle:horizontal:focus, QSlider::handle:horizontal:hover {{ background: {TEXT}; }}
QProgressBar {{ background: {HOVER}; border: none; border-radius: 2px; max-height: 4px; }}
QProgressBar::chunk {{ background: {ACCENT}; border-radius: 2px; }}
"""  # noqa: E501


@cache
def _family() -> str:
    system = QFontDatabase.systemFont(QFontDatabase.SystemFont.GeneralFont).family()
    if sys.platform == "linux":  # where the default is often DejaVu Sans, which is very wide
        return next(filter(QFontDatabase.hasFamily, _LINUX_FAMILIES), system)
    return system


@cache
def font(size: int = TEXT_SIZE, bold: bool = False) -> QFont:
    """Returns the app's typeface, `size` pixels high."""
    result = QFont(_family())
    result.setPixelSize(size)
    result.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    result.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    result.setStyleStrategy(QFont.StyleStrategy.NoSubpixelAntialias)
    return result


@cache
def colour(name: str, opacity: float = 1.0) -> QColor:
    result = QColor(name)
    result.setAlphaF(opacity)
    return result


def rate_colour(rate: float | None) -> str:
    """Returns the colour for a win rate from 0 to 1: good only when it is clearly ahead."""
    if rate is None or 0.45 <= rate <= 0.55:
        return TEXT
    return GOOD if rate > 0.5 else BEHIND


def heat(lead: float) -> QColor:
    """Returns a heat map's colour, from -1 for always behind to 1 for always ahead."""
    plain, full = colour(HOVER), colour(GOOD if lead > 0 else BEHIND)
    parts = (QColor.redF, QColor.greenF, QColor.blueF)
    return QColor.fromRgbF(*(of(plain) + (of(full) - of(plain)) * 0.65 * abs(lead) for of in parts))


def apply(app: QApplication) -> None:
    role = QPalette.ColorRole
    palette = QPalette(colour(RAISED), colour(BACKGROUND))
    for roles, name in (
        ((role.WindowText, role.Text, role.ButtonText, role.HighlightedText), TEXT),
        ((role.Base, role.AlternateBase), SURFACE),
        ((role.PlaceholderText,), FAINT),
        ((role.Highlight,), HOVER),
    ):
        for each in roles:
            palette.setColor(each, colour(name))
    app.setStyle("Fusion")
    app.setPalette(palette)
    app.setFont(font())
    app.setStyleSheet(_SHEET)
