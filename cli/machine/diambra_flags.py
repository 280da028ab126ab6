"""Translates the flags of `diambra run` into those of `kumite run`."""

from kumite.errors import UsageError

# Flags of `diambra run`: the one value of each that is true here, if any is, and why.
_DIAMBRA_SWITCHES = {
    "--engine.sound": ("false", "an engine plays no sound; watch a match in the app for that"),
    "--env.autoremove": ("true", "engines are always removed"),
    "-x": ("true", "engines are always removed"),
    "--interactive": ("true", "the command always gets standard input"),
    "-i": ("true", "the command always gets standard input"),
    "--env.containerip": ("false", "engines are reached on 127.0.0.1"),
    "--env.preallocateport": ("true", "each engine takes a free port"),
    "--log.debug": ("false", "there is no debug log"),
    "-d": ("false", "there is no debug log"),
}
_DIAMBRA_OPTIONS = {
    "--agent.image": (None, "to play an image, run `kumite match docker:IMAGE cpu:3`"),
    "-a": (None, "to play an image, run `kumite match docker:IMAGE cpu:3`"),
    "--env.image": (None, "choose with --engine, or name an image in KUMITE_ENGINE_IMAGE"),
    "--env.host": ("127.0.0.1", "engines are reached on 127.0.0.1"),
    "--env.mount": (None, "only ROM folders are mounted"),
    "--env.seccomp": (None, "Kumite's engine runs under Docker's own profile"),
    "--path.credentials": (None, "no account is needed, except by `--engine diambra`"),
    "--init.image": (None, "no such image is used"),
    "--log.format": (None, "the log has one format"),
}
_OWN_OPTIONS = ("-r", "--path.roms", "-s", "--env.scale", "--engine")


def translate_flags(arguments: list[str]) -> list[str]:
    """Reads flags as DIAMBRA's command does (`-s=4`, `-g=false`), and drops those of its flags
    that ask for what is always so here.
    """
    kept, rest = [], list(arguments)
    while rest and rest[0].startswith("-") and rest[0] != "--":
        flag, equals, value = rest.pop(0).partition("=")
        if flag in (*_OWN_OPTIONS, *_DIAMBRA_OPTIONS) and not equals and rest:
            equals, value = "=", rest.pop(0)
        if known := _DIAMBRA_SWITCHES.get(flag) or _DIAMBRA_OPTIONS.get(flag):
            true_here, reason = known
            if (value.lower() if equals else "true") != true_here:
                raise UsageError(f"{flag}{equals}{value} cannot be honoured: {reason}.")
        elif equals and (flag in _OWN_OPTIONS or value.lower() not in ("true", "false")):
            kept += [flag, value] if flag in _OWN_OPTIONS else [f"{flag}={value}"]
        elif value.lower() != "false":
            kept.append(flag)
    return kept + rest
