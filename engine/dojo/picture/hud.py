"""Draws the bars, the timer, the combo count and the banners."""

from kumite.engine.compiled import Record, compiled
from kumite.engine.dojo import names
from kumite.engine.dojo.names import SCREEN_WIDTH, Spark
from kumite.engine.dojo.picture.art import Art
from kumite.engine.dojo.picture.blit import WHOLE, blit, put
from kumite.engine.dojo.picture.sheets import Badge, Banner, Bar, Group
from kumite.engine.game import Picture
from kumite.engine.rows import Finish, Phase

_MIDDLE = SCREEN_WIDTH // 2
# How far from the middle each bar starts. The sprites themselves know their height on screen.
HEALTH_FROM, STUN_FROM, SUPER_FROM = 21, 21, 72
_LOW_HEALTH = names.FULL_HEALTH // 4
_LOW_TIME = 10
_BANNER_LINE = 92
_SLIDE_FRAMES = 6


@compiled
def paint_hud(art: Art, out: Picture, row: Record) -> None:
    for seat in range(2):
        _paint_seat(art, out, row, seat)
    if row.practice:
        put(art, out, Group.BADGE.value, Badge.ENDLESS.value, _MIDDLE, 0, 1)
        put(art, out, Group.BADGE.value, Badge.PRACTICE.value, _MIDDLE, 0, 1)
        return
    red = 10 if row.timer <= _LOW_TIME else 0
    put(art, out, Group.TIMER_DIGIT.value, red + row.timer // 10, _MIDDLE - 8, 0, 1)
    put(art, out, Group.TIMER_DIGIT.value, red + row.timer % 10, _MIDDLE + 8, 0, 1)
    if row.stage > 1:
        put(art, out, Group.STAGE_NUMBER.value, row.stage - 1, _MIDDLE, 0, 1)


@compiled
def _paint_seat(art: Art, out: Picture, row: Record, seat: int) -> None:
    side = 2 * seat - 1
    blink = row.clock & 8
    put(art, out, Group.PANEL.value, 0, _MIDDLE, 0, side)
    put(art, out, Group.PANEL.value, 1, _MIDDLE, 0, side)
    health, x = row.health[seat], _MIDDLE + side * HEALTH_FROM
    if row.health_before[seat] > health:
        part = row.health_before[seat] * WHOLE // names.FULL_HEALTH
        blit(art, out, Group.BAR.value, Bar.TRAIL.value, x, 0, side, part, 0)
    bar = Bar.LOW_HEALTH.value if health <= _LOW_HEALTH and blink else Bar.HEALTH.value
    blit(art, out, Group.BAR.value, bar, x, 0, side, health * WHOLE // names.FULL_HEALTH, 0)
    part = WHOLE if row.stunned[seat] else row.stun_bar[seat] * WHOLE // names.STUN_BAR
    blit(art, out, Group.BAR.value, Bar.STUN.value, _MIDDLE + side * STUN_FROM, 0, side, part, 0)
    full = row.super_count[seat] == names.SUPER_STOCKS
    bar = Bar.FULL_SUPER.value if row.super_count[seat] and blink else Bar.SUPER.value
    part = WHOLE if full else row.super_bar[seat] * WHOLE // names.SUPER_BAR
    blit(art, out, Group.BAR.value, bar, _MIDDLE + side * SUPER_FROM, 0, side, part, 0)
    for stock in range(min(row.super_count[seat], names.SUPER_STOCKS)):
        x = _MIDDLE + side * (168 + 12 * stock)
        put(art, out, Group.BADGE.value, Badge.STOCK.value, x, 0, side)
    for win in range(min(row.wins[seat], names.ROUNDS_TO_WIN)):
        put(art, out, Group.BADGE.value, Badge.WIN.value, _MIDDLE + side * (75 + 12 * win), 0, side)
    face = row.character[seat] * names.OUTFITS + row.outfit[seat]
    put(art, out, Group.FACE.value, face, _MIDDLE + side * 174, 0, -side)
    put(art, out, Group.NAME.value, 2 * row.character[seat] + seat, _MIDDLE + side * 156, 0, 1)

    x = _MIDDLE + side * 152
    combo = row.combo[seat]
    if combo > 1:
        y = -2 if row.hit_stop[1 - seat] else 0
        if combo > 9:
            put(art, out, Group.COMBO_DIGIT.value, combo // 10, x - 28, y, 1)
        put(art, out, Group.COMBO_DIGIT.value, combo % 10, x - 13, y, 1)
        put(art, out, Group.BADGE.value, Badge.HITS.value, x + 14, 0, 1)
    if row.spark[1 - seat] == Spark.COUNTER.value and row.clock - row.spark_at[1 - seat] < 40:
        put(art, out, Group.BADGE.value, Badge.COUNTER.value, x, 0, 1)


@compiled
def paint_banner(art: Art, out: Picture, row: Record) -> None:
    if row.phase == Phase.FIGHT.value:
        return
    age = row.clock - row.phase_at
    group, banner = Group.BANNER.value, Banner.FIGHT.value
    if row.phase == Phase.INTRO.value:
        if age < names.FIGHT_CALL_FRAME:
            match_point = min(row.wins[0], row.wins[1]) == names.ROUNDS_TO_WIN - 1
            group = Group.ROUND_BANNER.value
            banner = 0 if match_point or row["round"] == names.MAX_ROUNDS else row["round"]
        else:
            age -= names.FIGHT_CALL_FRAME
    elif row.phase == Phase.ROUND_END.value and age < names.WIN_POSE_FRAME:
        banner = Banner.TIME.value if _out_of_time(row) else Banner.KNOCKOUT.value
    else:
        over = row.phase == Phase.OVER.value
        age = names.ROUND_END_FRAMES if over else age - names.WIN_POSE_FRAME
        winner = row.winner if over else row.round_winner
        if 0 <= winner <= 1:
            group, banner = Group.WINNER_BANNER.value, row.character[winner]
            if row.health[winner] == names.FULL_HEALTH and age > 2 * _SLIDE_FRAMES:
                put(art, out, Group.BANNER.value, Banner.PERFECT.value, _MIDDLE, _BANNER_LINE, 1)
        else:
            banner = Banner.DRAW.value
    slide = max(0, _SLIDE_FRAMES - age)
    put(art, out, group, banner, _MIDDLE + 6 * slide * slide, _BANNER_LINE, 1)


@compiled
def _out_of_time(row: Record) -> bool:
    drawn = row.round_finish == Finish.DRAW.value
    return bool(row.round_finish == Finish.TIME.value or (drawn and row.health[0] > 0))
