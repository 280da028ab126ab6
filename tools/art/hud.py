"""The HUD's sprites. Panels and bars are for the right seat, and the game mirrors them."""

from string import ascii_uppercase

from kumite.games.dojo import names
from kumite.games.dojo.frame_data import roster
from kumite.games.dojo.picture.hud import HEALTH_FROM, STUN_FROM, SUPER_FROM, stock_place, win_place
from kumite.games.dojo.picture.sheets import Badge, BannerText, Bar, Group
from tools.art.baking import Groups, Sprite
from tools.art.easel import INK, Easel
from tools.art.font import FIRE, GOLD, STEEL, lettering

# Width, top and height.
_HEALTH, _STUN, _SUPER = (135, 11, 9), (45, 25, 3), (87, 213, 5)
_EMPTY = "#241c38"


def _frame(easel: Easel, x: int, width: int, y: int, height: int) -> None:
    easel.box(INK, x - 2, y - 2, width + 4, height + 4)
    easel.box("#7c78a0", x - 1, y - 1, width + 2, height + 2)
    easel.box("#f0ecff", x - 1, y - 1, width + 2, 1)
    easel.box(_EMPTY, x, y, width, height)


def _gem(easel: Easel, x: int, y: int, size: int, colours: tuple[str, ...]) -> None:
    for inset, colour in enumerate(colours):
        reach = size - inset
        easel.polygon(colour, (x - reach, y), (x, y - reach), (x + reach, y), (x, y + reach))


def _top_panel(rounds_to_win: int) -> Sprite:
    top = Easel(0, 0, 192, 44)
    top.polygon(INK, (0, 3), (19, 3), (19, 24), (13, 31), (0, 31))
    top.polygon("#d8a038", (0, 4), (18, 4), (18, 24), (13, 30), (0, 30))
    top.polygon("#38204c", (0, 5), (17, 5), (17, 23), (12, 29), (0, 29))
    _frame(top, HEALTH_FROM, *_HEALTH)
    _frame(top, STUN_FROM, *_STUN)
    _frame(top, 160, 28, 5, 28)
    top.shade(
        ["#5868b0", "#404080", "#282858"],
        (top.y - 5) / 28,
        (abs(top.x - 173.5) < 14) & (abs(top.y - 18.5) < 14),
    )
    for win in range(rounds_to_win):
        x, y = win_place(win, rounds_to_win)
        _gem(top, x, 28 + y, 5, (INK, "#7c78a0", _EMPTY))
    return top.sprite()


def _bottom_panel(stocks: int) -> Sprite:
    bottom = Easel(0, 192, 192, 224)
    _frame(bottom, SUPER_FROM, *_SUPER)
    for x, y in map(stock_place, range(stocks)):
        _gem(bottom, x, 215 + y, 6, (INK, "#7c78a0", _EMPTY))
    return bottom.sprite()


def _bar(size: tuple[int, int, int], *colours: str) -> Sprite:
    width, top, height = size
    easel = Easel(0, top, width, top + height)
    easel.shade(colours, (easel.y - top) / (height - 1), dither=0)
    return easel.sprite()


def _lit_gem(y: int, size: int, *colours: str) -> Sprite:
    easel = Easel(-8, y - 8, 8, y + 8)
    _gem(easel, 0, y, size, colours)
    return easel.sprite()


def _endless() -> Sprite:
    easel = Easel(-16, 8, 16, 28)
    loop = ((-12, 15), (-9, 12), (-5, 12), (4, 22), (8, 22), (11, 19), (11, 15), (8, 12), (4, 12))
    easel.line("#ffffff", *loop, (-5, 22), (-9, 22), (-12, 19), loop[0], width=3)
    easel.outline()
    return easel.sprite()


def hud_sprites() -> Groups:
    fighters = [fighter.name.upper() for fighter in roster()]
    bars = {
        Bar.HEALTH: _bar(_HEALTH, "#ffe860", "#fffcd0", "#ffe040", "#ffc820", "#f09810"),
        Bar.LOW_HEALTH: _bar(_HEALTH, "#ffb070", "#fff0e0", "#ffa860", "#ff8840", "#e86020"),
        Bar.TRAIL: _bar(_HEALTH, "#f04040", "#d81828", "#981020"),
        Bar.STUN: _bar(_STUN, "#ffc0f0", "#f060c0", "#b03898"),
        Bar.SUPER: _bar(_SUPER, "#b0f0ff", "#40b8ff", "#2068e0"),
        Bar.FULL_SUPER: _bar(_SUPER, "#ffffff", "#b0ffe8", "#40d8c0"),
    }
    badges = {
        Badge.WIN: _lit_gem(28, 4, "#f08018", "#ffd030", "#fff8c0"),
        Badge.STOCK: _lit_gem(215, 5, "#2080f0", "#60d8ff", "#c0f8ff", "#ffffff"),
        Badge.HITS: lettering("HITS", 1.5, GOLD, 64),
        Badge.PRACTICE: lettering("PRACTICE", 1, STEEL, 39, slant=0),
        Badge.ENDLESS: _endless(),
        Badge.COUNTER: lettering("COUNTER", 1.35, FIRE, 81),
    }
    banners = {
        BannerText.FIGHT: lettering("FIGHT!", 6.5, FIRE, 0),
        BannerText.KNOCKOUT: lettering("K.O.", 8, FIRE, -6),
        BannerText.TIME: lettering("TIME", 6, STEEL, 0),
        BannerText.DRAW: lettering("DRAW", 5, STEEL, -20),
        BannerText.PERFECT: lettering("PERFECT", 2.6, FIRE, -2),
    }
    numbers = range(1, 2 * names.MOST_ROUNDS_TO_WIN - 1)
    rounds = ["FINAL ROUND", *(f"ROUND {number}" for number in numbers)]
    return {
        Group.PANEL: [
            *(_top_panel(wins + 1) for wins in range(names.MOST_ROUNDS_TO_WIN)),
            *(_bottom_panel(stocks + 1) for stocks in range(names.MOST_SUPER_STOCKS)),
        ],
        Group.BAR: [bars[bar] for bar in Bar],
        Group.NAME: [
            lettering(name, 1.34, STEEL, 29, 0, side) for name in fighters for side in (0, 1)
        ],
        Group.TIMER_DIGIT: [
            lettering(str(n), 2.4, ink, 17, 0) for ink in (GOLD, FIRE) for n in range(10)
        ],
        Group.COMBO_DIGIT: [lettering(str(digit), 2.6, FIRE, 60) for digit in range(10)],
        Group.STAGE_NUMBER: [
            lettering(f"STAGE {n + 1}", 1, STEEL, 39, 0) for n in range(names.LADDER_STAGES)
        ],
        Group.BADGE: [
            *(badges[badge] for badge in Badge),
            *(lettering(letter, 1.34, STEEL, 29, 0, 0) for letter in ascii_uppercase),
            *(lettering(letter, 3.6, GOLD, -30, align=0) for letter in ascii_uppercase),
        ],
        Group.BANNER: [banners[banner] for banner in BannerText],
        Group.ROUND_BANNER: [lettering(text, 4, GOLD, -10) for text in rounds],
        Group.WINNER_BANNER: [lettering(f"{name} WINS", 3.6, GOLD, -30) for name in fighters],
    }
