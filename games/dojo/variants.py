"""Reads a variant: a user's file of changes to Dojo. `docs/variants.md` explains the format."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from kumite.engine.registry import DEFAULT_GAME
from kumite.engine.spec import GAME_ID, GameSpec, Variant
from kumite.errors import UsageError, unknown
from kumite.games.dojo import names
from kumite.games.dojo.frame_data import (
    AttackData,
    CharacterData,
    RulesData,
    Ruleset,
    SpecialData,
    character_table,
    digest_of,
    dojo_ruleset,
    merged,
    roster,
    rules_file,
    rules_version,
)
from kumite.games.dojo.spec import spec_of
from kumite.games.dojo.variant_checks import check_character
from kumite.system.parsing import parse_json
from kumite.system.tables import BadValue, Table, checked, folded_keys, read_keys, refuse_newer

_Tables = dict[str, dict[str, Any]]
_NEW_NAME = re.compile(f"[a-z]{{1,{names.LONGEST_NAME}}}")
_RULE_WORDS = {"round_seconds": "{} seconds", "rounds_to_win": "first to {}"}
_NEEDS_ART = {"id", "limb", "crouched"}


class VariantChanges(Table):
    rules: RulesData = RulesData()
    roster: list[str] | None = None
    weights: _Tables = Field(default={})
    normals: _Tables = Field(default={})
    characters: _Tables = Field(default={})


class VariantFile(VariantChanges):
    format: Literal[1] = 1
    extends: str
    title: str = Field(default="", max_length=60)


def read_variant(path: Path) -> GameSpec:
    """Raises `UsageError`, with the file, the key and the fix."""
    game_id = path.stem.lower()
    if not GAME_ID.fullmatch(game_id) or game_id == DEFAULT_GAME or len(game_id) > 64:
        raise UsageError(
            f"{path}: a file's name is its game's id. Rename it, using up to 64 letters, digits "
            f"and underscores, and not {DEFAULT_GAME}."
        )
    return read_keys(path, partial(_spec_from_file, game_id))


def variant_as_played(game_id: str, title: str, variant: Variant) -> GameSpec:
    """Makes a replay's changes to today's Dojo. If that has changed, the version differs."""
    return _spec(game_id, title, variant.changes)


def with_other_rules(spec: GameSpec, rules: Mapping[str, int]) -> GameSpec:
    """Makes an unrated variant that has no file. Rules that the game has already change nothing."""
    own = ruleset_of(spec).rules.model_dump()
    if not (differing := {key: value for key, value in rules.items() if own.get(key) != value}):
        return spec
    changes = merged(
        json.loads(spec.variant.changes if spec.variant else "{}"), {"rules": differing}
    )
    words = [
        _RULE_WORDS.get(key, f"{key} {{}}").format(differing[key]) for key in sorted(differing)
    ]
    game_id = re.sub(r"\W", "_", " ".join([spec.id, *words]))
    try:
        changed = _spec(game_id, ", ".join([spec.title, *words]), json.dumps(changes))
    except BadValue as error:
        raise UsageError(f"{spec.title} cannot take this {error.key}: {error.fault}") from None
    return replace(changed, rated=False)


def ruleset_of(spec: GameSpec) -> Ruleset:
    return _ruleset(spec.variant.changes) if spec.variant else dojo_ruleset()


def _spec_from_file(game_id: str, table: dict[str, Any]) -> GameSpec:
    refuse_newer(table, 1)
    table = folded_keys(table, deeply=True)
    for key in table.keys() & RulesData.model_fields:
        raise BadValue(key, "move it under [rules].")
    if isinstance(rules := table.get("rules"), dict):
        for key in rules.keys() & VariantFile.model_fields:
            raise BadValue(key, "move it above [rules].")
    file = checked(VariantFile, table)
    if file.extends.casefold() != DEFAULT_GAME:
        raise BadValue("extends", unknown("game", file.extends, [DEFAULT_GAME]))
    if re.search(r"[\x00-\x1f\x7f]", file.title):
        raise BadValue("title", "it must be one line of text.")
    changes = {key: table[key] for key in VariantChanges.model_fields if key in table}
    title = file.title or game_id.replace("_", " ").capitalize()
    return _spec(game_id, title, json.dumps(changes, default=_refuse_date))


def _refuse_date(value: object) -> None:
    raise BadValue("", f"no key takes a date or a time, such as {value}. Write a number.")


@lru_cache(64)
def _spec(game_id: str, title: str, changes: str) -> GameSpec:
    ruleset = _ruleset(changes)
    tables = [ruleset.rules.model_dump(), *(fighter.model_dump() for fighter in ruleset.roster)]
    own, dojos = (", ".join(each.name for each in cast) for cast in (ruleset.roster, roster()))
    difference = f"the observation's `character` stands for {own} here, not for {dojos}."
    return replace(
        spec_of(ruleset),
        id=game_id,
        title=title,
        version=f"{rules_version()}+{digest_of(tables)}",
        variant=Variant(DEFAULT_GAME, changes, ruleset.looks, "" if own == dojos else difference),
    )


@lru_cache(64)
def _ruleset(text: str) -> Ruleset:
    changes = checked(VariantChanges, _table("", parse_json(text, "A variant's changes")))
    if changes.rules.starting_stocks > changes.rules.super_stocks:
        limit = changes.rules.super_stocks
        raise BadValue("rules.starting_stocks", f"lower it to {limit}, or raise super_stocks.")
    _check_shared(changes)
    originals = _originals(changes)
    chosen = _chosen(changes, originals)
    return Ruleset(
        changes.rules,
        tuple(_character(name, originals[name], changes) for name in chosen),
        tuple(rules_file()["roster"].index(originals[name]) for name in chosen),
    )


def _table(place: str, value: object) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise BadValue(place, f"it must be a table, as in [{place}], not {value!r}.")
    return value


def _check_keys(place: str, table: object, valid: Collection[str], kind: str = "key") -> None:
    for key in _table(place, table):
        if key not in valid:
            raise BadValue(f"{place}.{key}", unknown(kind, key, valid))


def _check_attack(place: str, changes: object, original: AttackData) -> None:
    """Checks each value where the user wrote it, so that a fault has the name that they know."""
    model = type(original)
    for key in _NEEDS_ART.intersection(_table(place, changes)):
        raise BadValue(
            f"{place}.{key}", "it cannot change, since the art depends on it. Remove it."
        )
    _check_keys(place, changes, [key for key in model.model_fields if key not in _NEEDS_ART])
    if "shot" in _table(place, changes) and not original.shot:
        raise BadValue(f"{place}.shot", "this move has no art for a projectile. Remove it.")
    try:
        checked(model, merged(original.model_dump(), _table(place, changes)))
    except BadValue as error:
        raise BadValue(f"{place}.{error.key}", error.fault) from None


def _check_shared(changes: VariantChanges) -> None:
    weights, normals = rules_file()["weights"], roster()[0].normals
    _check_keys("weights", changes.weights, weights, "weight")
    for name, table in changes.weights.items():
        _check_keys(f"weights.{name}", table, weights[name])
        _check_attack(f"weights.{name}", table, normals["stand_lp"])
    _check_keys("normals", changes.normals, normals, "normal")
    for name, table in changes.normals.items():
        _check_attack(f"normals.{name}", table, normals[name])


def _originals(changes: VariantChanges) -> dict[str, str]:
    """Gives each character, old or new, with the one of Dojo's that it is made from."""
    dojos: list[str] = rules_file()["roster"]
    originals = {name: name for name in dojos}
    for name, table in changes.characters.items():
        place, original = f"characters.{name}", str(table.get("extends", name)).casefold().strip()
        if name in dojos and original != name:
            raise BadValue(f"{place}.extends", "remove it, or give the character a new name.")
        if original not in dojos and "extends" in table:
            raise BadValue(f"{place}.extends", unknown("character", original, dojos))
        if original not in dojos:
            fix = f'A new one needs a line such as extends = "{dojos[0]}".'
            raise BadValue(place, f"{unknown('character', name, dojos)} {fix}")
        if not _NEW_NAME.fullmatch(name):
            raise BadValue(place, f"name it with 1 to {names.LONGEST_NAME} letters from A to Z.")
        originals[name] = original
    return originals


def _chosen(changes: VariantChanges, known: Collection[str]) -> list[str]:
    chosen = list(known) if changes.roster is None else [n.casefold() for n in changes.roster]
    for name in chosen:
        if name not in known:
            raise BadValue("roster", unknown("character", name, known))
        if chosen.count(name) > 1:
            raise BadValue("roster", f"it names {name} twice. Keep one.")
    if not 1 <= len(chosen) <= names.MAX_CHARACTERS:
        limit = names.MAX_CHARACTERS
        raise BadValue("roster", f"it must name 1 to {limit} characters, not {len(chosen)}.")
    for name in changes.characters.keys() - chosen:
        raise BadValue(f"characters.{name}", "it is not in the roster. Add it, or remove this.")
    return chosen


def _character(name: str, made_from: str, changes: VariantChanges) -> CharacterData:
    place, original = f"characters.{name}", roster()[rules_file()["roster"].index(made_from)]
    own = changes.characters.get(name, {})
    _check_keys(place, own, ["extends", *(k for k in CharacterData.model_fields if k != "name")])
    groups: dict[str, dict[str, AttackData] | dict[str, SpecialData]]
    groups = {"normal": original.normals, "special": original.specials}
    for kind, attacks in groups.items():
        _check_keys(f"{place}.{kind}s", own.get(f"{kind}s", {}), attacks, kind)
        for move, table in own.get(f"{kind}s", {}).items():
            _check_attack(f"{place}.{kind}s.{move}", table, attacks[move])
    given = merged({"name": name.capitalize(), "normals": changes.normals}, own)
    given.pop("extends", None)
    try:
        character = checked(CharacterData, character_table(made_from, given, changes.weights))
        check_character(character, original)
    except BadValue as error:
        raise BadValue(f"{place}.{error.key}", error.fault) from None
    return character
