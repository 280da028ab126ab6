import numpy as np
from support.player import hold_still, tap

from kumite.games.dojo.spec import dojo_spec
from kumite.gui.devices.speaker import MAX_LAG_SECONDS, Speaker, mix
from kumite.gui.settings_file import Settings
from kumite.matches.request import MatchRequest

SPEC = dojo_spec()


def tracks(effects, music, samples=400):
    return np.array([[[level] * 2] * samples for level in (effects, music)], np.int16)


def test_each_track_has_its_volume_and_loud_sums_do_not_wrap():
    def heard(sound, volume, **volumes):
        return int(mix(SPEC, sound, Settings(volume=volume, track_volumes=volumes))[0, 0])

    assert heard(tracks(1000, 400), 100) == 1400
    assert heard(tracks(1000, 400), 100, music=0) == 1000
    assert heard(tracks(1000, 400), 50, effects=0) == 100
    assert heard(tracks(30_000, 30_000), 100) == 32767


def test_sound_never_falls_far_behind_and_mute_queues_none():
    settings = Settings(muted=True)
    speaker = Speaker(settings)
    speaker.prepare(SPEC)
    speaker.play(SPEC, tracks(1, 1))
    assert speaker.lag() == 0
    settings.muted = False
    for _ in range(300):
        speaker.play(SPEC, tracks(1, 1))
    assert 0 < speaker.lag() <= MAX_LAG_SECONDS + 1 / 60
    speaker.close()


def test_a_match_is_heard_frame_for_frame_at_its_own_speed_only(qtbot, window, play, monkeypatch):
    speaker, samples = window.context.speaker, []
    really_play = speaker.play

    def play_and_count(spec, sound):
        samples.append(sound.shape[1])
        really_play(spec, sound)

    monkeypatch.setattr(speaker, "play", play_and_count)
    play.start(MatchRequest(("idle", "idle")))
    fight = play.fight
    qtbot.waitUntil(lambda: fight.viewer.scene is not None and fight.viewer.scene.frame >= 20)
    hold_still(qtbot, fight)
    frames = fight.viewer.scene.frame + 1
    assert set(samples) == {SPEC.sound_rate / SPEC.frame_rate}
    assert (heard := len(samples)) in (frames, frames - 1)
    tap(window, "BracketRight")
    tap(window, "Space")
    qtbot.waitUntil(lambda: fight.viewer.scene.frame >= frames + 10)
    assert len(samples) == heard and not speaker.problem
