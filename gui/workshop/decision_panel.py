"""What the bot was given at its newest decision, and what it answered."""

from PySide6.QtWidgets import QWidget

from kumite.engine.view import Actions, ViewSettings
from kumite.gui import theme
from kumite.gui.studio.eye_panel import choice_names, observation_lines
from kumite.gui.widgets.layouts import Grow, row
from kumite.gui.widgets.value_list import ValueLine, ValueList, heading, note
from kumite.replays.analysis.eye import Decision

_COLUMNS = 3  # over which the fighters' keys are spread


class DecisionPanel(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.answer = ValueList("The bot's answer", cell_width=84)
        self.fighters = [ValueList("The observation", cell_width=92) for _ in range(_COLUMNS)]
        self.setLayout(
            row(Grow(self.answer, 2), *(Grow(each, 3) for each in self.fighters), gap=20)
        )

    def clear(self) -> None:
        self.answer.show_lines([note("Pause the fight to see what the bot got and answered.")])
        for each in self.fighters:
            each.show_lines([])

    def show_decision(
        self, now: Decision, before: Decision, line: int, settings: ViewSettings, actions: Actions
    ) -> None:
        """Values that differ from `before` are marked."""
        parts = zip(choice_names(actions), now.action or (), strict=False)
        lines = [
            heading("It answered", f"on line {line}" if line else ""),
            note(", ".join(f'"{names[index]}"' for names, index in parts), theme.SEATS[now.seat]),
        ]
        if now.report and now.report.text:
            lines.append(note(now.report.text))
        if now.report and now.report.value is not None:
            lines.append(ValueLine("Reported value", (f"{now.report.value:g}",)))
        seen = list(observation_lines(now.observation, before.observation, settings))
        split = next((place for place, each in enumerate(seen) if each.heading), len(seen))
        self.answer.show_lines([*lines, heading("It saw", f"frame {now.frame}"), *seen[:split]])
        title, keys = seen[split : split + 1], seen[split + 1 :]
        share = -(-len(keys) // _COLUMNS)
        for place, each in enumerate(self.fighters):
            part = keys[place * share : (place + 1) * share]
            each.show_lines([*title, *part] if part else [])
