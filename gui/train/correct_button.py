"""Opens a run's newest checkpoint on the Play page, where a person can take its seat."""

from kumite.gui.context import Context
from kumite.gui.train.snapshot import RunSnapshot, count_text
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import button, tooltip
from kumite.gui.widgets.task import Task
from kumite.training.corrections.checkpoint_copy import correction_match, takes_corrections
from kumite.training.runs import Run

_HOW = (
    "Watch it fight, press 1 to take its seat and show it what to do, and 1 again to give the "
    "seat back. It learns from that once the match has ended. (Ctrl+T)"
)


class CorrectButton:
    def __init__(self, context: Context, banner: Banner) -> None:
        self._context, self._banner = context, banner
        self._run: Run | None = None
        self.button = button("Correct it", self._begin, keys="Ctrl+T")
        self.button.setToolTip(tooltip(_HOW))

    def draw(self, snapshot: RunSnapshot | None) -> None:
        self._run = snapshot.run if snapshot and snapshot.policies else None
        self.button.setEnabled(self._run is not None)
        self.button.setVisible(
            bool(snapshot and snapshot.config and takes_corrections(snapshot.config))
        )

    def _begin(self) -> None:
        if run := self._run:
            task = Task(lambda _: correction_match(run))
            task.start(self._context.match_wanted, self._banner.report)


def corrections_text(snapshot: RunSnapshot) -> str:
    if not (steps := snapshot.last("corrected_steps")):
        return ""
    return f"Follows {snapshot.last('correction_accuracy'):.0%} of {count_text(steps)} corrections"
