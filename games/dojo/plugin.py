"""The entry point of Dojo and its variants. The compiler is loaded only when a game is opened."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import partial

from kumite.engine.batch import Batch, BatchConfig
from kumite.engine.game import Game
from kumite.engine.registry import DEFAULT_GAME, GameEntry, GameSource, variant_files
from kumite.engine.spec import GameSpec
from kumite.errors import KumiteError, UsageError
from kumite.games.dojo.spec import dojo_spec
from kumite.games.dojo.trials import combo_trials
from kumite.games.dojo.variants import read_variant, variant_as_played, with_other_rules


class DojoGames(GameSource):
    def ids(self) -> list[str]:
        return [DEFAULT_GAME, *variant_files()]

    def entry(self, game_id: str, emulator: str) -> GameEntry:
        if game_id == DEFAULT_GAME:
            return _entry(dojo_spec())
        if (path := variant_files().get(game_id)) is None:
            raise UsageError(f"The file of the variant {game_id} has just been removed.")
        return _entry(read_variant(path))

    def entries(self) -> list[GameEntry]:
        return [self._listed(game_id) for game_id in self.ids()]

    def entry_as_played(self, stored: GameSpec) -> GameEntry | None:
        """Its game draws the replay's rows even if it no longer has the replay's rules."""
        if stored.emulation:
            return None
        spec = dojo_spec()
        if stored.variant:
            with suppress(KumiteError):
                spec = variant_as_played(stored.id, stored.title, stored.variant)
        return GameEntry(spec, partial(_open, spec, stored))

    def _listed(self, game_id: str) -> GameEntry:
        try:
            return self.entry(game_id, "")
        except UsageError as error:
            spec = replace(dojo_spec(), id=game_id, title=game_id, version="", rated=False)
            opener = partial(self._open_mended, game_id)
            return GameEntry(spec, opener, problem=f"Its file is faulty. {error}")

    def _open_mended(self, game_id: str) -> Game:
        return self.entry(game_id, "").open()


def _entry(spec: GameSpec) -> GameEntry:
    return GameEntry(
        spec,
        partial(_open, spec),
        batch=partial(_open_batch, spec),
        with_rules=partial(_with_rules, spec),
        trials=tuple if spec.variant else combo_trials,  # they are proved on Dojo's frame data
    )


def _with_rules(spec: GameSpec, rules: Mapping[str, int]) -> GameEntry:
    return _entry(with_other_rules(spec, rules))


def _open(spec: GameSpec, drawn_as: GameSpec | None = None) -> Game:
    from kumite.games.dojo.game import Dojo

    return Dojo(spec, drawn_as)


def _open_batch(spec: GameSpec, config: BatchConfig) -> Batch:
    from kumite.games.dojo.batch import DojoBatch

    return DojoBatch(spec, config)


games = DojoGames()
