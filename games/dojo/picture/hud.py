"""Plans the bars, the timer, the combo count and the banners."""

from kumite.engine.rows import Finish, Phase
from kumite.games.dojo import names
from kumite.games.dojo.names import SCREEN_WIDTH, Spark
from kumite.games.dojo.picture.draw_list import put, shorten_last
from kumite.games.dojo.picture.hud_layout import HudLayout, Lettering
from kumite.games.dojo.picture.sheets import Badge, BannerText, Bar, Group
from kumite.system.compiled import Record, compiled

_MIDDLE = SCREEN_WIDTH // 2
# How far from the middle each bar starts. The sprites themselves know their height on screen.
HEALTH_FROM, STUN_FROM, SUPER_FROM = 21, 21, 72
_LOW_TIME = 10
_BANNER_LINE = 92
_SLIDE_FRAMES = 6


def win_place(win: int, rounds_to_win: int) -> tuple[int, int]:
    """How far out a win's gem is, and how far below its sprite. Many need a line of their own."""
    return (75 + 12 * win, 0) if rounds_to_win <= 2 else (36 + 12 * win, 9)


def stock_place(stock: int) -> tuple[int, int]:
    return 168 + 12 * (stock % 2), -13 * (stock // 2)


_win_place, _stock_place = compiled(win_place), compiled(stock_place)


@compiled
def look_of(row: Record, hud: HudLayout, seat: int) -> int:
    return hud.characters[_character(row, seat)].look


@compiled
def _character(row: Record, seat: int) -> int:
    """A row from outside may hold any number."""
    return int(row.character[seat]) % names.MAX_CHARACTERS


@compiled
def _put_letters(plan: Record, text: Lettering, x: int, y: int) -> None:
    for at in range(text.count):
        put(plan, Group.BADGE.value, text.sprites[at], x + text.offsets[at], y, 1)


@compiled
def plan_hud(plan: Record, row: Record, hud: HudLayout) -> None:
    for seat in range(2):
        _plan_seat(plan, row, hud, seat)
    if row.practice:
        put(plan, Group.BADGE.value, Badge.ENDLESS.value, _MIDDLE, 0, 1)
        put(plan, Group.BADGE.value, Badge.PRACTICE.value, _MIDDLE, 0, 1)
        return
    red = 10 if row.timer <= _LOW_TIME else 0
    put(plan, Group.TIMER_DIGIT.value, red + row.timer // 10, _MIDDLE - 8, 0, 1)
    put(plan, Group.TIMER_DIGIT.value, red + row.timer % 10, _MIDDLE + 8, 0, 1)
    if row.stage > 1:
        put(plan, Group.STAGE_NUMBER.value, row.stage - 1, _MIDDLE, 0, 1)


@compiled
def _plan_seat(plan: Record, row: Record, hud: HudLayout, seat: int) -> None:
    side = 2 * seat - 1
    blink = row.clock & 8
    put(plan, Group.PANEL.value, hud.rounds_to_win - 1, _MIDDLE, 0, side)
    put(plan, Group.PANEL.value, names.MOST_ROUNDS_TO_WIN + hud.super_stocks - 1, _MIDDLE, 0, side)
    health, x = row.health[seat], _MIDDLE + side * HEALTH_FROM
    if row.health_before[seat] > health:
        put(plan, Group.BAR.value, Bar.TRAIL.value, x, 0, side)
        shorten_last(plan, row.health_before[seat], hud.health)
    bar = Bar.LOW_HEALTH.value if health <= hud.health // 4 and blink else Bar.HEALTH.value
    put(plan, Group.BAR.value, bar, x, 0, side)
    shorten_last(plan, health, hud.health)
    put(plan, Group.BAR.value, Bar.STUN.value, _MIDDLE + side * STUN_FROM, 0, side)
    if not row.stunned[seat]:
        shorten_last(plan, row.stun_bar[seat], hud.stun_bar)
    bar = Bar.FULL_SUPER.value if row.super_count[seat] and blink else Bar.SUPER.value
    put(plan, Group.BAR.value, bar, _MIDDLE + side * SUPER_FROM, 0, side)
    shorten_last(plan, row.super_bar[seat], names.SUPER_BAR)
    for stock in range(min(row.super_count[seat], hud.super_stocks)):
        x, y = _stock_place(stock)
        put(plan, Group.BADGE.value, Badge.STOCK.value, _MIDDLE + side * x, y, side)
    for win in range(min(row.wins[seat], hud.rounds_to_win)):
        x, y = _win_place(win, hud.rounds_to_win)
        put(plan, Group.BADGE.value, Badge.WIN.value, _MIDDLE + side * x, y, side)
    shown = hud.characters[_character(row, seat)]
    face = shown.look * names.OUTFITS + row.outfit[seat]
    put(plan, Group.FACE.value, face, _MIDDLE + side * 174, 0, -side)
    if shown.name.count:
        _put_letters(plan, shown.name, _MIDDLE + side * 156 - seat * shown.name.width, 0)
    else:
        put(plan, Group.NAME.value, 2 * shown.look + seat, _MIDDLE + side * 156, 0, 1)

    x = _MIDDLE + side * 152
    combo = row.combo[seat]
    crowned = row.phase > Phase.FIGHT.value and _verdict_is_in(row)
    if combo > 1 and not crowned:
        y = -2 if row.hit_stop[1 - seat] else 0
        if combo > 9:
            put(plan, Group.COMBO_DIGIT.value, combo // 10, x - 28, y, 1)
        put(plan, Group.COMBO_DIGIT.value, combo % 10, x - 13, y, 1)
        put(plan, Group.BADGE.value, Badge.HITS.value, x + 14, 0, 1)
    if row.spark[1 - seat] == Spark.COUNTER.value and row.clock - row.spark_at[1 - seat] < 40:
        put(plan, Group.BADGE.value, Badge.COUNTER.value, x, 0, 1)


@compiled
def plan_banner(plan: Record, row: Record, hud: HudLayout) -> None:
    if row.phase == Phase.FIGHT.value:
        return
    age = row.clock - row.phase_at
    group, banner = Group.BANNER.value, BannerText.FIGHT.value
    if row.phase == Phase.INTRO.value:
        if age < names.FIGHT_CALL_FRAME:
            match_point = min(row.wins[0], row.wins[1]) == hud.rounds_to_win - 1
            group = Group.ROUND_BANNER.value
            banner = 0 if match_point else row["round"]
        else:
            age -= names.FIGHT_CALL_FRAME
    elif not _verdict_is_in(row):
        banner = BannerText.TIME.value if _out_of_time(row) else BannerText.KNOCKOUT.value
    else:
        over = row.phase == Phase.OVER.value
        age = names.ROUND_END_FRAMES if over else age - names.WIN_POSE_FRAME
        winner = row.winner if over else row.round_winner
        if 0 <= winner <= 1:
            group, banner = Group.WINNER_BANNER.value, look_of(row, hud, winner)
            if row.health[winner] == hud.health and age > 2 * _SLIDE_FRAMES:
                put(plan, Group.BANNER.value, BannerText.PERFECT.value, _MIDDLE, _BANNER_LINE, 1)
            text = hud.characters[_character(row, winner)].banner
            if text.count:
                _put_letters(plan, text, _banner_x(age) - text.width // 2, _BANNER_LINE)
                return
        else:
            banner = BannerText.DRAW.value
    put(plan, group, banner, _banner_x(age), _BANNER_LINE, 1)


@compiled
def _banner_x(age: int) -> int:
    slide = max(0, _SLIDE_FRAMES - age)
    return _MIDDLE + 6 * slide * slide


@compiled
def _verdict_is_in(row: Record) -> bool:
    return bool(row.phase == Phase.OVER.value or row.clock - row.phase_at >= names.WIN_POSE_FRAME)


@compiled
def _out_of_time(row: Record) -> bool:
    drawn = row.round_finish == Finish.DRAW.value
    return bool(row.round_finish == Finish.TIME.value or (drawn and row.health[0] > 0))
