"""Puts a run's newest checkpoint in the agent library."""

import shutil

from kumite.agents.library import library
from kumite.system.files import replace_durably
from kumite.training.checkpoints import WEIGHTS
from kumite.training.runs import CONFIG, POLICY, Run


def put_in_library(run: Run) -> None:
    """A run that was resumed replaces its agent's files, which makes it a new version."""
    config, checkpoint = run.config(), run.checkpoints()[-1]
    shelved = {entry.folder.name: entry.folder for entry in run.agents()}
    agents = run.notes().get("agents", {})
    for model in sorted(checkpoint.glob("*.onnx"), key=lambda path: path.name != POLICY):
        is_main = model.name == POLICY
        files = {POLICY: model, CONFIG: checkpoint / CONFIG}
        if is_main and (checkpoint / WEIGHTS).exists():
            files[WEIGHTS] = checkpoint / WEIGHTS
        with library.staging() as staged:
            for name, file in files.items():
                shutil.copyfile(file, staged / name)
            if folder := shelved.get(agents.get(model.stem)):
                for name in files:
                    replace_durably(staged / name, folder / name)
                continue
            table = {
                "name": library.free_name(
                    config.name if is_main else f"{config.name} {model.stem}"
                ),
                "description": config.description or f"Trained here ({config.method})",
                "model": POLICY,
                "games": [config.game],
                "characters": config.characters,
            }
            agents[model.stem] = library.shelve(staged, table).folder.name
            run.note(agents=agents)
