"""The dialog that makes a ghost of one player, or a dataset, from the chosen matches."""

from collections.abc import Sequence

from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from kumite.errors import KumiteError
from kumite.gui.context import Context
from kumite.gui.widgets.basics import button, drop_down, line_edit
from kumite.gui.widgets.layouts import STRETCH, row
from kumite.gui.widgets.task import Task
from kumite.gui.widgets.task_dialog import TaskDialog
from kumite.replays.record import MatchRecord
from kumite.system.extras import missing_extra
from kumite.system.words import counted, matches_text
from kumite.training.imitation.choosing import PERSON, ReplaySelection
from kumite.training.imitation.dataset import PIXELS, STATE_VIEW, WrittenDataset, write_dataset
from kumite.training.presets import config_for

_ABOUT = (
    "A ghost is an agent that learns to play as this player did. "
    "A dataset holds the same play in Minari's format, for your own code."
)


def players_in(records: Sequence[MatchRecord]) -> dict[str, ReplaySelection]:
    """Returns the players to learn from, by their titles in the list, with the person first."""
    ids = tuple(record.id for record in records if record.id is not None)
    took_over = any(any(record.result.taken_over) for record in records if record.result)
    players = [player for record in records for player in record.players]
    choices = {}
    if took_over or any(player.kind == PERSON for player in players):
        choices["You"] = ReplaySelection(PERSON, ids)
    if took_over:
        choices["You, in an agent's seat"] = ReplaySelection(PERSON, ids, takeovers=True)
    names = [name for record in records for name in record.names]
    for name in sorted({n for n, p in zip(names, players, strict=True) if p.kind != PERSON}):
        choices[f"Agent: {name}"] = ReplaySelection(name, ids)
    return choices | {"Both seats": ReplaySelection("", ids)}


class LearnDialog(TaskDialog):
    def __init__(self, context: Context, records: Sequence[MatchRecord], parent: QWidget) -> None:
        super().__init__(parent, "Learn from matches")
        self._context, self._choices = context, players_in(records)
        self._records = records
        self._missing = missing_extra("train", "Learning from matches")
        self.player, self.sees = drop_down("Player"), drop_down("Sees")
        self.player.addItems(list(self._choices))
        self.sees.addItems(["The state", "The state and the picture"])
        self.name = line_edit("Name", "ghost")
        for title, field in (("Player", self.player), ("Sees", self.sees), ("Name", self.name)):
            self.fields.add(title, field)
        self.write_button = button("Write a dataset", self._write)
        self.train_button = button("Train a ghost", self._train, "primary", default=True)
        which = matches_text([record.id for record in records])
        buttons = row(button("Close", self.reject), STRETCH, self.write_button, self.train_button)
        self.arrange(f"Learn from {which}", _ABOUT, buttons)
        self.setMinimumSize(560, 410)
        self.banner.report(self._missing)
        self.player.currentIndexChanged.connect(self.show_buttons)
        self.show_buttons()

    @property
    def _choice(self) -> ReplaySelection:
        return self._choices[self.player.currentText()]

    @property
    def _view(self) -> dict[str, object]:
        return dict(PIXELS) if self.sees.currentIndex() else {}

    def show_buttons(self) -> None:
        free = not (self._missing or self.busy)
        self.write_button.setEnabled(free)
        self.train_button.setEnabled(free and bool(self._choice.player))

    def _train(self) -> None:
        choice = self._choice
        played = [record.id for record in self._records if choice.is_in(record)]
        clone = {
            "player": choice.player,
            "replays": played or [*choice.replays],
            "takeovers": choice.takeovers,
        }
        name = self.name.text().strip() or None
        try:
            config = config_for("ghost")
            config = config.changed(name=name or config.name, view=self._view, clone=clone)
        except KumiteError as error:
            self.banner.report(str(error))
            return
        self.accept()
        self._context.training_wanted.emit(config)

    def _write(self) -> None:
        context, choice, settings = self._context, self._choice, STATE_VIEW.changed(self._view)
        name = "-".join(self.name.text().split()) or self.name.placeholderText()
        stage = f"Writing {name}"

        def write(task: Task) -> WrittenDataset:
            return write_dataset(context.store(), name, choice, settings, task.report)

        self.begin(write, stage, self._show_written)

    def _show_written(self, written: WrittenDataset) -> None:
        code = f'minari.load_dataset("{written.id}")'
        copy = ("Copy the code", lambda: QGuiApplication.clipboard().setText(code))
        self.notice.tell(written.message, copy)
        if written.left_out:
            match_id, why = next(iter(written.left_out.items()))
            count = counted(len(written.left_out), "match")
            self.banner.report(f"Left out {count}. Match {match_id}: {why}")
