"""Brawl: a tiny, original fighting game with an arcade's menus, which real MAME runs.

It is a Z80 program for the board of MAME's `bombjack` driver, whose other chips get filler. A
coin gives a credit, Start leads to character select, two rounds win a match, a win against the
CPU leads to the next stage, and a loss to a continue screen. Its game file is `brawl.toml`.
"""

import hashlib
import random
import zipfile
import zlib
from functools import cache
from pathlib import Path

import tomlkit

from kumite.errors import EngineError
from kumite.games.emulated.mame.listxml import describe
from kumite.games.emulated.mame.program import find_mame
from kumite.system.home import home
from support import require
from support.z80 import Cell, Program

BOARD = "bombjack"
ATTRACT, SELECT, INTRO, FIGHT, ROUND_END, CONTINUE, STAGE_CLEAR = range(7)
RIGHT, LEFT, UP, PUNCH = 1, 2, 4, 16
COIN, STARTS = 1, (4, 8)

_PORTS, _INTERRUPTS, _PALETTE = Cell(0xB000), Cell(0xB000), Cell(0x9C00)
_WATCHDOG = Cell(0xB003)
RAM = 0x8000
MODE, CREDITS, TIMER, TICKS, STAGE, LEVEL, GAP, CONTINUES = (Cell(RAM + n) for n in range(8))
HEALTH, X, CHARACTER, WINS, HUMAN, CHOSEN = (Cell(RAM + 0x10 + 2 * n) for n in range(6))
_HELD, _PRESSED, _NOW = Cell(RAM + 0x20), Cell(RAM + 0x24), Cell(RAM + 0x28)
_CABINET = _PRESSED.at(2)
VICTOR = Cell(RAM + 8)  # 1 or 2 from the end of a round to the next one


def _enter(p, mode):
    p.set(MODE, mode)
    p.set(TICKS, 0)
    p.emit(0xED, 0x45)  # retn: this frame is done


def _new_match(p):
    for seat in (0, 1):
        p.set(WINS.at(seat), 0)
    _enter(p, INTRO)


def _attract(p):
    with p.when(_PRESSED, "&", UP):
        p.add(LEVEL, 1)
    for start, seats in zip(STARTS, (1, 2), strict=True):
        with p.when(_CABINET, "&", start), p.when(CREDITS, ">=", seats):
            p.subtract(CREDITS, seats)
            p.set(HUMAN, 1)
            p.set(HUMAN.at(1), seats - 1)
            p.set(CHOSEN.at(1), 2 - seats)
            p.set(CHARACTER.at(1), 3)
            _enter(p, SELECT)


def _select(p):
    for seat in (0, 1):
        with p.when(CHOSEN.at(seat), "==", 0):
            with p.when(_PRESSED.at(seat), "&", RIGHT):
                p.add(CHARACTER.at(seat), 1)
            with p.when(_PRESSED.at(seat), "&", LEFT):
                p.subtract(CHARACTER.at(seat), 1)
            with p.when(_PRESSED.at(seat), "&", PUNCH):
                p.set(CHOSEN.at(seat), 1)
    with p.when(CHOSEN, "==", 1), p.when(CHOSEN.at(1), "==", 1):
        _new_match(p)


def _intro(p):
    p.set(TIMER, 9)
    p.set(VICTOR, 0)
    for seat in (0, 1):
        p.set(HEALTH.at(seat), 40)
        p.set(X.at(seat), 80 + 40 * seat)
    with p.when(TICKS, "==", 20):
        _enter(p, FIGHT)


def _hurt(p, seat):
    with p.when(GAP, "<", 20), p.when(HEALTH.at(seat), "!=", 0):
        p.subtract(HEALTH.at(seat), 10)


def _fight(p):
    p.set(GAP, X.at(1))
    p.subtract(GAP, X)
    for seat, (forward, back) in enumerate(((RIGHT, LEFT), (LEFT, RIGHT))):
        advance, retreat = (p.subtract, p.add) if seat else (p.add, p.subtract)
        with p.when(HUMAN.at(seat), "==", 1):
            with p.when(_HELD.at(seat), "&", forward), p.when(GAP, ">=", 10):
                advance(X.at(seat), 1)
            with p.when(_HELD.at(seat), "&", back), p.when(X.at(seat), "!=", 200 * seat):
                retreat(X.at(seat), 1)
            with p.when(_PRESSED.at(seat), "&", PUNCH):
                _hurt(p, 1 - seat)
    with p.when(HUMAN.at(1), "==", 0):  # the CPU walks in, and hits once a second per level
        with p.when(GAP, ">=", 10):
            p.subtract(X.at(1), 1)
        for level in range(3):
            with p.when(LEVEL, ">=", level), p.when(TICKS, "==", 50 - 20 * level):
                _hurt(p, 0)
    with p.when(TICKS, "==", 60):
        p.set(TICKS, 0)
        p.subtract(TIMER, 1)
    for running_out in (HEALTH, HEALTH.at(1), TIMER):
        with p.when(running_out, "==", 0):
            for seat in (0, 1):
                with p.when(HEALTH.at(seat), ">=", HEALTH.at(1 - seat)):
                    p.add(WINS.at(seat), 1)
                    p.set(VICTOR, seat + 1)
            _enter(p, ROUND_END)


def _round_end(p):
    with p.when(TICKS, "==", 30):
        with p.when(WINS.at(1), "==", 2):
            _enter(p, CONTINUE)
        with p.when(WINS, "==", 2):
            _enter(p, STAGE_CLEAR)
        _enter(p, INTRO)


def _continue(p):
    with p.when(_CABINET, "&", STARTS[0]), p.when(CREDITS, "!=", 0):
        p.subtract(CREDITS, 1)
        p.add(CONTINUES, 1)
        _new_match(p)


def _stage_clear(p):
    with p.when(_PRESSED, "&", PUNCH):
        p.add(STAGE, 1)
        p.subtract(CHARACTER.at(1), 1)
        _new_match(p)


def program():
    p = Program()
    p.emit(0x31, word=0x9000)  # ld sp
    p.set(_INTERRUPTS, 1)
    p.emit(0x18, 0xFE)  # wait for ever: the board interrupts once a frame, at 0x66
    p.code = p.code.ljust(0x66, b"\0")
    p.set(_INTERRUPTS, 0)
    p.set(_INTERRUPTS, 1)
    p.set(_NOW, _WATCHDOG)  # a read keeps it from resetting the board
    for port in range(3):
        p.set(_NOW, _PORTS.at(port))
        p.keep_new_bits(_PRESSED.at(port), _NOW, _HELD.at(port))
        p.set(_HELD.at(port), _NOW)
    with p.when(_CABINET, "&", COIN):
        p.add(CREDITS, 1)
    p.add(TICKS, 1)
    for pen, shown in enumerate((X, X.at(1), HEALTH, HEALTH.at(1), TIMER, MODE, TICKS)):
        p.set(_PALETTE.at(2 * pen + 2), shown)  # the filler tiles show these as colours
    screens = (_attract, _select, _intro, _fight, _round_end, _continue, _stage_clear)
    for mode, screen in enumerate(screens):
        with p.when(MODE, "==", mode):
            screen(p)
    p.emit(0xED, 0x45)
    return bytes(p.code)


def mame():
    try:
        return find_mame("")
    except EngineError:
        return require(False, "MAME")


def member_table(name, data, **origin):
    crc, sha1 = f"{zlib.crc32(data):08x}", hashlib.sha1(data).hexdigest()
    return {"name": name, "size": len(data), "crc": crc, "sha1": sha1, **origin}


@cache
def chips():
    """The first chip holds the program, and the sixth stops the sound CPU."""
    members = describe(mame(), BOARD).members
    made = {m["name"]: random.Random(m["name"]).randbytes(m["size"]) for m in members}
    for member, code in ((members[0], program()), (members[5], b"\xf3\x76")):
        made[member["name"]] = code.ljust(member["size"], b"\0")
    return made


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def install_brawl(monkeypatch, edit=lambda text: text):
    """Makes `brawl` playable in the test's home, with its game file changed by `edit`."""
    monkeypatch.setenv("KUMITE_CACHE", str(home() / "cache"))
    write_zip(home() / "roms" / f"{BOARD}.zip", chips())
    rom = {"name": BOARD, "members": [member_table(*chip) for chip in chips().items()]}
    text = edit(Path(__file__).with_name("brawl.toml").read_text()) + tomlkit.dumps({"rom": rom})
    path = home() / "games" / "brawl.toml"
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path
