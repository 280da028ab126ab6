"""The names of the inputs that a game file may use."""

CABINET_INPUTS = ("coin1", "coin2", "start1", "start2", "service")
# A libretro joypad's buttons, in the order of their ids in libretro.h.
JOYPAD = "B Y SELECT START UP DOWN LEFT RIGHT A X L R L2 R2 L3 R3".split()  # noqa: SIM905
