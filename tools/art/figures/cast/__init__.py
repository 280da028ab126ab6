"""The fighters' builds, clothes and colours."""

from tools.art.figures.cast.figure import Figure
from tools.art.figures.cast.gorm import Gorm
from tools.art.figures.cast.ren import Ren
from tools.art.figures.cast.suzu import Suzu
from tools.art.figures.cast.vesna import Vesna

CAST: dict[str, type[Figure]] = {"Ren": Ren, "Suzu": Suzu, "Gorm": Gorm, "Vesna": Vesna}
