"""Puts a run's newest checkpoint in the agent library."""

import shutil
from pathlib import Path

from kumite.agents.library import library
from kumite.system.files import replace_durably
from kumite.training.checkpoints import CONFIG, DESCRIPTION, LEAGUE, OPTIMIZER, POLICY
from kumite.training.runs import Run


def put_in_library(run: Run) -> None:
    """A run that was resumed replaces its agent's files, which makes it a new version."""
    config, checkpoint = run.config(), run.checkpoints()[-1]
    existing = {entry.folder.name: entry.folder for entry in run.agents()}
    agents = run.notes().get("agents", {})
    for model in sorted(checkpoint.glob("*.onnx"), key=lambda path: path.name != POLICY):
        is_main = model.name == POLICY
        files = _learners_files(checkpoint) if is_main else {}
        files |= {POLICY: model, CONFIG: checkpoint / CONFIG}
        with library.staging() as staged:
            for name, file in files.items():
                shutil.copyfile(file, staged / name)
            if folder := existing.get(agents.get(model.stem)):
                for name in files:
                    replace_durably(staged / name, folder / name)
                continue
            wanted_name = config.name if is_main else f"{config.name} {model.stem}"
            table = {
                "name": library.free_name(wanted_name),
                "description": config.description or f"Trained here ({config.method})",
                "model": POLICY,
                "games": [config.game],
                "characters": config.characters,
            }
            agents[model.stem] = library.install(staged, table).folder.name
            run.note(agents=agents)


def _learners_files(checkpoint: Path) -> dict[str, Path]:
    """Lists the files that another run can start from."""
    return {
        path.name: path
        for path in checkpoint.iterdir()
        if path.is_file() and path.suffix != ".onnx"
        if path.name not in (DESCRIPTION, LEAGUE, OPTIMIZER)
    }
