"""The card beside the list: one agent's facts, and what was last done with it."""

from collections.abc import Iterable, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QGridLayout, QLayout

from kumite.agents.kinds import KINDS
from kumite.gui import theme
from kumite.gui.widgets.banner import Banner
from kumite.gui.widgets.basics import label, log_view
from kumite.gui.widgets.layouts import STRETCH, column, empty, scroll_area
from kumite.gui.widgets.messages import for_window
from kumite.gui.widgets.task import TaskProgress
from kumite.matches.ratings.rating import Rating
from kumite.matches.roster import AgentListing

KIND_TITLES = {name: kind.title for name, kind in KINDS.items()} | {
    "builtin": "Built in",
    "onnx": "ONNX model",
    "sb3": "SB3 model",
    "image": "Container",
    "llm": "Language model",
}
_WIDTH = 340
_LOG_LINES = 1000
_LONGEST_WORD = 24


def _breakable(text: str) -> str:
    """Lets a long word, such as a path, wrap: a label breaks only between words."""
    return " ".join(
        "\u200b".join(word) if len(word) > _LONGEST_WORD else word for word in text.split(" ")
    )


class AgentDetails(QFrame):
    def __init__(self, buttons: QLayout) -> None:
        super().__init__()
        self.setProperty("role", "card")
        self.setFixedWidth(_WIDTH)
        self.name, self.about = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.problem, self.banner, self.progress = Banner(), Banner(), TaskProgress()
        self.facts = QGridLayout()
        self.facts.setHorizontalSpacing(16)
        self.facts.setVerticalSpacing(6)
        self.facts.setColumnMinimumWidth(0, 70)
        self.facts.setColumnStretch(1, 1)
        self.log = log_view("Log", 11)
        self.log.setMaximumBlockCount(_LOG_LINES)
        self.log.setFixedHeight(130)
        self.log.setStyleSheet(f"background: {theme.BACKGROUND}; border-radius: 8px; padding: 6px")
        self.log.hide()
        scroller = scroll_area(
            column(self.name, self.about, self.problem, self.facts, STRETCH, gap=10)
        )
        scroller.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setLayout(column(scroller, self.log, self.banner, self.progress, buttons, margin=16))

    def show_agent(
        self, agent: AgentListing, rating: Rating | None, findings: Sequence[tuple[str, str]]
    ) -> None:
        """`findings` are the headings and texts from the last test, build or export."""
        self.name.setText(_breakable(agent.name))
        self.about.setText(_breakable(agent.description))
        self.about.setVisible(bool(agent.description))
        self.problem.report(_breakable(agent.problem))
        records = (
            f"{each.game}: {each.wins} won, {each.losses} lost, {each.draws} drawn"
            + (f", {each.forfeits} forfeited" if each.forfeits else "")
            + (f", {each.forfeit_wins} won by forfeit" if each.forfeit_wins else "")
            for each in agent.records
        )
        own = [
            ("Rating", rating.summary if rating else ""),
            ("Record", "\n".join(records) or "No match yet"),
            ("Plays", ", ".join(agent.games) or "Any game"),
            ("Owner", agent.owner),
            ("Version", agent.version[:8]),
            ("Source", agent.place),
            ("Safety", KINDS[agent.kind].safety if agent.kind in KINDS else ""),
        ]
        empty(self.facts)
        failed = any(heading == "Problem" for heading, _ in findings)
        inks = {"Result": theme.DANGER if failed else theme.GOOD, "Problem": theme.DANGER}
        for place, (heading, text) in enumerate(fact for fact in (*findings, *own) if fact[1]):
            value = label(_breakable(for_window(text)), wrap=True, colour=inks.get(heading, ""))
            self.facts.addWidget(label(heading, "muted"), place, 0, Qt.AlignmentFlag.AlignTop)
            self.facts.addWidget(value, place, 1)

    def show_log(self, lines: Iterable[str]) -> None:
        self.log.clear()
        self.log.hide()
        for line in lines:
            self.add_line(line)

    def add_line(self, line: str) -> None:
        self.log.appendPlainText(line)
        self.log.show()
