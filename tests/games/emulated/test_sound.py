"""The sound of both emulators, in steps, observations and videos."""

from dataclasses import replace

import av
import numpy as np
import pytest
from support.boxing import EMULATORS, install_boxing

import kumite
from kumite.engine.registry import open_game
from kumite.engine.setup import SeatSetup, Setup
from kumite.engine.spec import Capability
from kumite.games.emulated.mame import launch
from kumite.matches.request import MatchRequest
from kumite.matches.runner import Runner
from kumite.replays.sharing.exporting import Export, export
from kumite.replays.store import Store

FRAMES = 204  # in which the CPU lands one punch
AGAINST_THE_CPU = Setup(seats=(SeatSetup(), SeatSetup(cpu=1)))

# Gives the script's callback what MAME's new sound system does, made from this MAME's samples.
NEWER_MAME = """
local real, real_emu = manager.machine, emu
local speaker = { speaker = true, hook = false, io_names = { "Front Left", "Front Right" } }
local manager = { machine = { sounds = { [":speaker"] = speaker, [":chip"] = {} } } }
local emu = { time = real_emu.time }
function emu.register_sound_update(callback)
  real_emu.register_sound_update(function()
    local samples, left, right = real.sound:get_samples(), {}, {}
    for index = 1, #samples // 4 do
      left[index], right[index] = string.unpack("=i2", samples, index * 4 - 3) / 32767, 0
    end
    callback(speaker.hook and { [":speaker"] = { left, right } } or {})
  end)
end
"""


def bout(game, step=6):
    game.reset(AGAINST_THE_CPU)
    sounds = []
    for _ in range(FRAMES // step):
        game.advance((0, 0), step)
        sounds.append(game.sound()[0])
    return np.concatenate(sounds).astype(int)


def loud_frames(sound):
    return np.flatnonzero([np.ptp(part) > 500 for part in np.array_split(sound[:, 0], FRAMES)])


@pytest.mark.medium
@pytest.mark.parametrize("emulator", EMULATORS)
def test_sound_is_there_and_repeats_whatever_the_step(monkeypatch, emulator):
    install_boxing(monkeypatch, emulator)
    with open_game("boxing") as game, open_game("boxing") as other:
        first = bout(game)
        assert abs(len(first) - FRAMES * 48_000 / game.spec.frame_rate) <= 1
        assert 0 < len(loud_frames(first)) < 20
        assert np.array_equal(first, bout(other))
        if emulator == "mame":  # Stella's snapshots leave out the state of its sound
            assert np.array_equal(first, bout(game))
        assert len(np.setxor1d(loud_frames(first), loud_frames(bout(game, step=1)))) == 0


@pytest.mark.medium
def test_mame_collects_no_sound_until_it_is_wanted_and_plays_the_same(monkeypatch):
    install_boxing(monkeypatch, "mame")
    with open_game("boxing") as game:
        game.reset(AGAINST_THE_CPU)
        for _ in range(FRAMES // 6):
            game.advance((0, 0), 6)
        unheard = game.memory()
        assert len(game.machine.sound(FRAMES)) == 0
        assert bout(game).any() and game.memory() == unheard


@pytest.mark.medium
def test_a_newer_mames_channels_are_mixed_to_their_sides(monkeypatch, tmp_path):
    install_boxing(monkeypatch, "mame")
    with open_game("boxing") as game:
        expected = bout(game)
    script = tmp_path / "sound.lua"
    script.write_text(NEWER_MAME + launch._SOUND_SCRIPT.read_text())
    monkeypatch.setattr(launch, "_SOUND_SCRIPT", script)
    with open_game("boxing") as game:
        left, right = bout(game).T
    assert np.abs(left - expected[:, 0]).max() <= 1 < np.ptp(left) and not right.any()


@pytest.mark.medium
def test_mames_sound_is_in_observations(monkeypatch):
    install_boxing(monkeypatch, "mame")
    with kumite.make("boxing", kumite.EnvironmentSettings(sound=True)) as env:
        env.reset(seed=0)
        heard = [env.step([0, 0])[0]["sound"] for _ in range(FRAMES // 6)]
    assert 0 < sum(np.ptp(sound.astype(int)) > 500 for sound in heard) < 5


@pytest.mark.medium
@pytest.mark.parametrize("had_sound", [True, False])
def test_a_video_has_mames_sound_unless_its_replay_is_from_before_there_was_any(
    monkeypatch, tmp_path, had_sound
):
    install_boxing(monkeypatch, "mame")
    path = tmp_path / "bout.mp4"
    with Store() as store, open_game("boxing") as game:
        if not had_sound:
            silent = (Capability.SNAPSHOTS, Capability.MEMORY)
            game.spec = replace(game.spec, capabilities=silent, sound_rate=0, sound_tracks=())
        request = MatchRequest(("idle", "cpu:1"), "boxing", seed=0, max_frames=FRAMES)
        replay = store.replay(Runner(request, store=store, game=game).run().id)
        export(store, replay, Export(path, range(FRAMES - 24, FRAMES), scale=1))
    with av.open(path) as video:
        assert video.streams.video[0].frames == 24 and len(video.streams.audio) == had_sound
        if had_sound:
            blocks = [block.to_ndarray()[0] for block in video.decode(audio=0)]
            assert max(map(np.ptp, blocks[3:-3])) > 0.1
