"""What the benchmark plays. `docs/dojo-benchmark.md` is the manual."""

from kumite.agents.catalog import controller_for
from kumite.agents.seat.driver import SeatDriver, SeatLimits
from kumite.engine.registry import find_game
from kumite.engine.spec import GameSpec
from kumite.errors import UsageError
from kumite.resources import RESOURCES
from kumite.system.tables import Table, checked, read_keys


class Suite(Table):
    version: int
    game: str
    rules_version: str
    seed: int
    matches: int  # against each opponent
    exploit_steps: int
    tracks: dict[str, int]  # the frames by which the agent sees late
    levels: list[int]
    champions: dict[str, str]  # each one's version

    @property
    def spec(self) -> GameSpec:
        return find_game(self.game).spec

    @property
    def opponents(self) -> list[str]:
        return [*(f"cpu:{level}" for level in self.levels), *self.champions]

    @property
    def least_matches(self) -> int:
        """Each pair of characters, from both seats."""
        return 2 * len(self.spec.characters) ** 2

    def refuse_changed_parts(self) -> None:
        if self.spec.version != self.rules_version:
            raise UsageError(
                f"The benchmark needs version {self.rules_version} of {self.spec.title}'s rules, "
                f"and this install has {self.spec.version}. Undo the changes to its data files."
            )
        for name, version in self.champions.items():
            if version_of(name, self.spec) != version:
                raise UsageError(
                    f"{name} is not the champion that the benchmark plays. If your library has "
                    "an agent of that name, rename it. Otherwise install Kumite again."
                )


def read_suite() -> Suite:
    return read_keys(RESOURCES / "benchmark.toml", lambda table: checked(Suite, table))


def version_of(agent: str, spec: GameSpec) -> str:
    """An agent's version is known only once it has loaded its files."""
    controller = controller_for(agent, spec)
    driver = SeatDriver(controller, 0, SeatLimits())
    try:
        driver.launch(spec, 0)
        driver.wait_until_loaded()
    finally:
        driver.close()
    return controller.version
