"""The player's profile: their name, their controls and their record against each agent."""

from collections.abc import Mapping

from PySide6.QtWidgets import QCheckBox, QWidget

from kumite.engine.spec import GameSpec
from kumite.gui import theme
from kumite.gui.context import Context
from kumite.gui.devices.controls import gamepad_title
from kumite.gui.looks import agent_title
from kumite.gui.play.figures import FigureTile
from kumite.gui.settings_file import CONTROLS, LONGEST_NAME, Settings
from kumite.gui.widgets.basics import button, label, line_edit
from kumite.gui.widgets.dialog import Dialog, Fields
from kumite.gui.widgets.layouts import STRETCH, Grow, column, row
from kumite.gui.widgets.table import Column, EmptyState, SearchTable, from_list
from kumite.matches.rivals import PersonalRecord
from kumite.matches.specials import has_one_button_specials

_COLUMNS = (
    Column("Opponent", lambda item: agent_title(item[0])),
    Column("Won", lambda item: item[1].wins, 80, numeric=True),
    Column("Lost", lambda item: item[1].losses, 80, numeric=True),
    Column("Drawn", lambda item: item[1].draws, 80, numeric=True),
)


def record_text(record: PersonalRecord) -> str:
    drawn = f", drawn {record.draws}" if record.draws else ""
    return f"You have won {record.wins}, lost {record.losses}{drawn}" if record.matches else ""


def special_button_help(settings: Settings, spec: GameSpec, seat: int = 0) -> str:
    control = CONTROLS.index(f"button_{len(spec.buttons) + 1}")
    names = settings.keys[seat][control], gamepad_title(settings.gamepad[seat][control])
    if not any(names):
        return f"Give button {len(spec.buttons) + 1} a key on the Settings page first."
    return (
        f"Press {' or '.join(filter(None, names))} for your first special. Hold forward for the "
        "second, back for the third, or down for the super."
    )


class ProfileDialog(Dialog):
    def __init__(
        self,
        parent: QWidget,
        context: Context,
        spec: GameSpec,
        records: Mapping[str, PersonalRecord],
    ) -> None:
        super().__init__(parent, "Your profile", min_width=560)
        self._context = context
        self.name = line_edit("Your name", "Shown in your matches and replays")
        self.name.setMaxLength(LONGEST_NAME)
        self.name.setText(context.settings.player_name)
        self.one_button = QCheckBox("One-button specials")
        self.one_button.setChecked(context.settings.one_button_specials)
        fields = Fields()
        fields.add("Name", self.name)
        if has_one_button_specials(spec):
            how = f"{special_button_help(context.settings, spec)} Your replays say that it was on."
            fields.add(
                "Controls",
                column(self.one_button, label(how, "muted", wrap=True), margin=(0, 7, 0, 0), gap=4),
            )
        figures = [FigureTile(caption) for caption in ("Matches", "Won", "Opponents beaten")]
        counts = [(each.matches, each.wins, each.wins > 0) for each in records.values()]
        for place, figure in enumerate(figures):
            figure.show_value(str(sum(each[place] for each in counts)))
        listed = sorted(records.items(), key=lambda item: -item[1].matches)
        nothing = EmptyState(
            "trophy", "No matches yet", "Finish a versus match, and it is counted here."
        )
        fetch = from_list(lambda: listed, lambda item: agent_title(item[0]))
        self.table = SearchTable(_COLUMNS, fetch, nothing, "Search your opponents")
        self.table.reload()
        heading = label(f"Your record in {spec.title}", "heading", wrap=True)
        done = row(STRETCH, button("Done", self.accept, "primary", default=True))
        parts = fields, heading, row(*figures), Grow(self.table), done
        self.setLayout(column(*parts, margin=24, gap=theme.GAP))
        self.resize(600, 600)
        self.finished.connect(self._keep)

    def _keep(self) -> None:
        settings = self._context.settings
        settings.player_name = " ".join(self.name.text().split())
        settings.one_button_specials = self.one_button.isChecked()
        self._context.save_settings()
