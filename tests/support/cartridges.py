"""The smallest cartridges that cores take. Each program stores 0x5A in RAM, and loops."""


def _cartridge(size, parts):
    data = bytearray(size)
    for place, code in parts.items():
        raw = bytes.fromhex(code) if isinstance(code, str) else code
        data[place : place + len(raw)] = raw
    return bytes(data)


NES = _cartridge(24592, {0: "4e45531a0101", 16: "a95a85114c00c0", 16396: "00c0"})
SNES = _cartridge(
    32768,
    {
        0: "a95a851180fa",
        0x7FC0: b"SMALL SNES".ljust(21),
        0x7FD5: "20",
        0x7FDC: "ffff0000",
        0x7FFC: "0080",
    },
)
MEGA_DRIVE = _cartridge(
    32768, {4: "00000200", 0x100: b"SEGA", 0x150: b"SMALL  DRIVE", 512: "13fc005a00ff001160f6"}
)
_SEGA = {4: "00000200", 0x100: b"SEGA", 0x150: b"SMALL  DRIVE"}
# These two store a port in place of 0x5A: the first pad's A and Start, and the console's region.
MEGA_DRIVE_PAD = _cartridge(
    32768, _SEGA | {512: "13fc004000a1000913fc004000a1000313fc000000a1000313f900a1000300ff001160e4"}
)
MEGA_DRIVE_REGION = _cartridge(32768, _SEGA | {512: "13f900a1000100ff001160f4"})
MASTER_SYSTEM = _cartridge(32768, {0: "3e5a3211c018f9", 0x7FF0: b"TMR SEGA", 0x7FFF: "4c"})
GAME_GEAR = _cartridge(32768, {0: "3e5a3211c018f9", 0x7FF0: b"TMR SEGA", 0x7FFF: "6c"})
_GAME_BOY = {0x100: "00c35001ceed6666", 0x134: b"SMALL BOY", 0x150: "3e5aea11c018f9"}
GAME_BOY = _cartridge(32768, _GAME_BOY)
GAME_BOY_COLOR = _cartridge(32768, _GAME_BOY | {0x143: "80"})
PC_ENGINE = _cartridge(8192, {0: "a9f85302a95a851180fa", 0x1FFE: "00e0"})

# By console: the cartridge, its usual suffix, and the address that it writes to.
PROGRAMS = {
    "NES": (NES, ".nes", 0x11),
    "SNES": (SNES, ".sfc", 0x7E0011),
    "Mega Drive": (MEGA_DRIVE, ".md", 0xFF0011),
    "Master System": (MASTER_SYSTEM, ".sms", 0xC011),
    "Game Gear": (GAME_GEAR, ".gg", 0xC011),
    "Game Boy": (GAME_BOY, ".gb", 0xC011),
    "Game Boy Color": (GAME_BOY_COLOR, ".gbc", 0xC011),
    "PC Engine": (PC_ENGINE, ".pce", 0xF80011),
}
