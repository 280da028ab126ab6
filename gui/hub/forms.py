"""The dialogs that log in to a hub, and that submit an agent to it."""

from pathlib import Path

from PySide6.QtWidgets import QLineEdit, QWidget

from kumite.agents.library import library, package
from kumite.errors import UsageError
from kumite.gui.widgets.basics import drop_down
from kumite.gui.widgets.form_dialog import FormDialog
from kumite.gui.widgets.layouts import row
from kumite.gui.widgets.task import Task, Work
from kumite.hub.client import login
from kumite.hub.client.connection import Hub
from kumite.hub.client.submitting import IMAGE_ARCHIVES, submit

_SUFFIXES = (".py", ".onnx", package.SUFFIX, *IMAGE_ARCHIVES)


class LoginForm(FormDialog):
    """Its result is the `Hub`, and the reason if its token could not be kept."""

    def __init__(self, parent: QWidget, hub: Hub | None) -> None:
        advice = "The organiser gives you the address and a token. Anyone may watch without one."
        super().__init__(parent, "Log in to a hub", "Log in", advice)
        self.address = self.add_field("Address", "https://hub.example.org")
        self.token = self.add_field("Token", "Kept in your system's keyring")
        self.token.setEchoMode(QLineEdit.EchoMode.Password)
        self.certificate = self.add_field(
            "Certificate",
            "Only if the organiser made their own",
            "Certificates (*.pem *.crt *.cer)",
        )
        if hub is not None:
            self.address.setText(hub.address)
            self.certificate.setText(hub.certificate)

    def work(self) -> Work:
        address, token, file = self.address.text(), self.token.text(), self.certificate.text()

        def log_in(task: Task) -> tuple[Hub, str]:
            hub = login.hub_at(address, token, Path(file.strip()) if file.strip() else None)
            task.report(f"Asking {hub.address}")
            hub.about()
            if hub.token:
                hub.account()
            task.check()
            problem = login.remember(hub)
            return hub if hub.token else login.saved_hub() or hub, problem

        return log_in


class SubmitForm(FormDialog):
    """Its result is the entry, and whether that is new."""

    def __init__(self, parent: QWidget, hub: Hub, spec: str = "") -> None:
        advice = (
            "A script, an ONNX policy or an image. Its name, results and replays will be public. "
            "No other entrant sees its files, or what it prints."
        )
        super().__init__(parent, "Submit an agent", "Submit", advice)
        self._hub = hub
        self.library = drop_down("From your library", {"": "Choose an agent…"}, shrinks=True)
        pattern = f"Agents (*{' *'.join(_SUFFIXES)})"
        self.spec = self.add_field("Agent", "A path, or docker:IMAGE", pattern, folders=True)
        self.spec.setText(spec)
        self.library.activated.connect(lambda: self.spec.setText(self.library.currentData()))
        self.fields.add("Or from your library", row(self.library))
        self.name = self.add_field("Name", "Its own, if left empty")
        listing = Task(lambda _: [entry.name for entry in library.entries() if entry.source])
        listing.start(self._offer)

    def work(self) -> Work:
        spec, name = self.spec.text().strip(), self.name.text().strip()

        def send(task: Task) -> object:
            if not spec:
                raise UsageError("Choose the agent to submit.")
            return submit(self._hub, spec, name, task.report)

        return send

    def _offer(self, names: list[str]) -> None:
        for name in names:
            self.library.addItem(name, name)
        if not names:
            self.library.setItemText(0, "Your library is empty")
            self.library.setEnabled(False)
