"""One seat's view of a game: the same code in training, in a match, in a dataset and in review."""

from kumite.engine.view.actions import Action, Actions
from kumite.engine.view.layout import Layout, Observation
from kumite.engine.view.settings import SCRIPT_VIEW, ViewSettings
from kumite.engine.view.view import Screen, View

__all__ = [
    "SCRIPT_VIEW",
    "Action",
    "Actions",
    "Layout",
    "Observation",
    "Screen",
    "View",
    "ViewSettings",
]
