"""The small dialogs of the Agents page."""

from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from kumite.agents.files.downloads import fetch_sources, missing_text
from kumite.agents.files.source import AgentSource
from kumite.agents.files.variables import secret_names, set_secret
from kumite.agents.library import adding, library, templates
from kumite.agents.spec import SpecForm
from kumite.errors import UsageError
from kumite.gui.widgets.basics import drop_down
from kumite.gui.widgets.form_dialog import FormDialog
from kumite.gui.widgets.layouts import row
from kumite.gui.widgets.task import Task, Work
from kumite.system.files import expanded


class AddForm(FormDialog):
    def __init__(self, parent: QWidget, spec: str = "") -> None:
        advice = (
            "A script, an ONNX policy, a Stable-Baselines3 .zip, a folder, an image, an exported "
            "agent or a DIAMBRA submission manifest. Your files stay where they are."
        )
        super().__init__(parent, "Add an agent", "Add", advice)
        pattern = f"Agents ({' '.join(f'*{suffix}' for suffix in adding.SUFFIXES)})"
        hint = "A path, docker:IMAGE or llm:MODEL@ADDRESS"
        self.spec = self.add_field("Agent", hint, pattern, folders=True)
        self.spec.setText(spec)
        self.images = drop_down("Your images", {"": "Looking for Docker…"}, shrinks=True)
        self.images.setEnabled(False)
        self.images.activated.connect(lambda: self.spec.setText(self.images.currentData()))
        self.fields.add("Or an image", row(self.images))
        self.name = self.add_field("Name", "Its own, if left empty")
        self.config = self.add_field(
            "Training YAML", "For a Stable-Baselines3 .zip", "YAML (*.yaml *.yml)"
        )
        self.python = self.add_field("Python", "A virtual environment of its own", folders=True)
        self.stand_in = QCheckBox("Let any game stand in for the DIAMBRA game that it asks for")
        self.fields.add("", row(self.stand_in))
        listing = Task(_local_images).start(self._show_images, self._show_no_images)
        self.finished.connect(listing.cancel)

    def work(self) -> Work:
        spec = self.spec.text().strip()
        fields = {"name": self.name, "config": self.config, "python": self.python}
        choices: dict[str, Any] = {key: f.text().strip() for key, f in fields.items()}
        choices["stand_in"] = self.stand_in.isChecked()
        given = {key: value for key, value in choices.items() if value}
        return lambda task: adding.add(spec, given, task.report)

    def _show_images(self, names: list[str]) -> None:
        self.images.setItemText(0, "Choose one of Docker's" if names else "Docker has no images")
        self.images.setEnabled(bool(names))
        for name in names:
            self.images.addItem(name, SpecForm.IMAGE.spec(name))

    def _show_no_images(self, problem: str) -> None:
        self.images.setItemText(0, problem.partition(". ")[0])


def _local_images(task: Task) -> list[str]:
    from kumite.agents.copies.building import local_images

    return local_images()


class NewForm(FormDialog):
    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent, "New agent in a folder", "Create", "No file is ever overwritten.")
        self.folder = self.add_field("Folder", "A new or empty one", folders=True)
        self.folder.setText(str(Path.home() / library.free_name("my-agent")))
        titles = {name: f"{name}: {about}" for name, about in templates.TEMPLATES.items()}
        self.template = drop_down("Template", titles, shrinks=True)
        self.fields.add("Template", row(self.template))

    def work(self) -> Work:
        typed, template = self.folder.text().strip(), self.template.currentData()

        def create(task: Task) -> library.LibraryEntry:
            folder = expanded(typed)
            if not folder.is_absolute():
                raise UsageError("Give the folder's whole path.")
            templates.create(folder, template)
            return adding.add_unfinished(folder)

        return create


class RenameForm(FormDialog):
    def __init__(self, parent: QWidget, entry: library.LibraryEntry) -> None:
        super().__init__(parent, "Rename", "Rename", "It keeps its record.")
        self._entry = entry
        self.name = self.add_field("Name")
        self.name.setText(entry.name)
        self.name.selectAll()

    def work(self) -> Work:
        name = self.name.text()
        return lambda _: library.rename(self._entry, name)


class RemoveForm(FormDialog):
    def __init__(self, parent: QWidget, entry: library.LibraryEntry) -> None:
        advice = f"{entry.name} leaves the library. Its files, its image and its matches stay."
        super().__init__(parent, "Remove this agent?", "Remove", advice)
        self._entry = entry

    def work(self) -> Work:
        return lambda _: adding.remove(self._entry)


class SetUpForm(FormDialog):
    """Asks for an agent's secrets, and for consent to its downloads."""

    def __init__(self, parent: QWidget, source: AgentSource) -> None:
        wanted = missing_text(source)
        title, verb = ("Download its files?", "Download") if wanted else ("Secrets", "Keep")
        advice = "They are kept in the system's keyring."
        if llm := source.manifest.llm:
            title = "Its key"
            advice = (
                f"It is kept in the system's keyring, and sent only to {llm.address}. "
                "A local server seldom needs one."
            )
        super().__init__(parent, title, verb, wanted or advice)
        self._source = source
        self.secrets = {
            name: self.add_field(name, "A secret; leave it empty to keep the one you gave")
            for name in secret_names(source)
        }
        for field in self.secrets.values():
            field.setEchoMode(QLineEdit.EchoMode.Password)

    def work(self) -> Work:
        source = self._source
        values = {name: field.text().strip() for name, field in self.secrets.items()}

        def set_up(task: Task) -> None:
            for name, value in values.items():
                if value:
                    set_secret(source, name, value)
            fetch_sources(source, task.report)

        return set_up
