"""Runs functions in other processes: on this machine's cores, or on a Ray cluster."""

from kumite.matches.executors.contract import Done, Executor, Folder

__all__ = ["Done", "Executor", "Folder", "open_executor"]


def open_executor(jobs: int | None = None, ray: str | None = None) -> Executor:
    """`jobs` limits the calls that run at once. `ray` is "local", or a cluster's HOST:PORT."""
    if ray is None:
        from kumite.matches.executors.on_cores import CoreExecutor

        return CoreExecutor(jobs)
    from kumite.matches.executors.on_ray import RayExecutor

    return RayExecutor(ray, jobs)
