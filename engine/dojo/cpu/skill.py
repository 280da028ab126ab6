"""What sets the CPU's levels apart. Each tuple is indexed by level; most hold percentages."""

REACTION_FRAMES = (0, 30, 27, 24, 22, 20, 18, 16, 14)
GUARD = (0, 10, 25, 40, 52, 64, 76, 87, 97)  # blocks an attack that it sees coming
CAUTION = (0, 5, 12, 22, 30, 38, 46, 54, 60)  # blocks ahead of time, in the opponent's range
ANTI_AIR = (0, 0, 12, 25, 38, 52, 66, 80, 94)
PUNISH = (0, 0, 12, 25, 38, 52, 68, 84, 98)
COMBO = (0, 0, 5, 15, 30, 45, 62, 80, 96)
THROW_BREAK = (0, 0, 4, 8, 14, 20, 28, 36, 45)  # a guess: no reaction is quick enough
ADAPTATION = (0, 15, 45, 85, 90, 95, 100, 100, 100)  # how far a known habit closes the gap to 100
HESITATION_FRAMES = (0, 44, 30, 20, 14, 9, 5, 2, 0)  # at most, between two ideas
MISJUDGEMENT = (0, 44, 32, 22, 16, 11, 7, 3, 0)  # pixels by which it may misread a distance
