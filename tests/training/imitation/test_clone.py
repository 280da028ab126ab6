import pytest
from support.boxing import install_boxing
from support.imitation import play_as_a_person, share_holding, trained, wins
from support.playing import Witness, play, runner_for

from kumite.engine.pad import DOWN, RIGHT, button
from kumite.errors import UsageError
from kumite.replays.library import ReplayLibrary
from kumite.training import runs, worker
from kumite.training.corrections.checkpoint_copy import corrected_seats, correction_match
from kumite.training.imitation.choosing import ReplaySelection
from kumite.training.imitation.dataset import STATE_VIEW, write_dataset
from kumite.training.imitation.sources import split_for
from kumite.training.presets import config_for

SMALL = {"network": {"hidden": [64]}}
CLONE = {"method": "clone"} | SMALL
SWEEP = DOWN | button(5)


def correct(store, run, pad, spans=((200, 400), (600, 800))):
    hands = {start: lambda runner: runner.take_seat(0, lambda: pad) for start, _ in spans}
    hands |= {stop: lambda runner: runner.give_back(0) for _, stop in spans}
    runner = runner_for(
        *correction_match(run).players, store, None, Witness(at=hands), max_frames=1000
    )
    runner.speed = 1000
    return runner.run()


def resume(run, steps):
    more = run.config().changed(steps=int(run.points()[-1]["steps"]) + steps)
    (run.folder / runs.CONFIG).write_text(more.text(), encoding="utf-8")
    assert worker.main(run.folder) == 0, run.problem()


@pytest.mark.slow
@pytest.mark.timeout(900)
def test_a_clone_acts_as_its_teacher_beats_random_and_ppo_goes_on_from_it(store):
    for seed in range(24):
        play("brawler", ("cpu:4", "sentinel", "random")[seed % 3], store, seed=seed)
    run = trained("twin", method="clone", clone={"player": "Brawler"}, steps=120_000)
    last = run.points()[-1]
    assert last["accuracy"] > max(0.7, last["baseline"] + 0.25, last["repeating"] + 0.1)
    assert run.config().clone.replays == list(range(1, 25))
    assert wins("twin", "random", 6) >= 5
    trained("heir", start_from="twin", opponents=["cpu:3"], steps=30_000)
    assert wins("heir", "random", 6) >= 5


@pytest.mark.medium
def test_a_ghost_stops_by_itself_and_plays_the_persons_character(store):
    characters = (("suzu",), ())
    pads = [RIGHT] * 15 + [SWEEP] * 2
    play_as_a_person(store, pads, characters=characters, max_frames=1500)
    run = trained("me", **CLONE, clone={"patience": 1}, steps=10**7)
    assert run.points()[-1]["steps"] < 10**6
    record = play("me", "idle", max_frames=10)
    assert record.players[0].character.casefold() == "suzu"
    assert min(share_holding("me", pad) for pad in (SWEEP, RIGHT)) > 0.05  # chance is 1 in 90


def test_a_held_out_match_is_never_trained_on_however_it_is_cut(store):
    for move in (RIGHT, DOWN):
        play_as_a_person(store, [move], max_frames=700)
    training, held_out, _ = split_for(config_for("ghost"))
    assert {*training.actions[:, 0]} ^ {*held_out.actions[:, 0]} == {5, 7}
    assert len(training) > 5 * len(held_out) == 500


def test_a_dataset_teaches_what_its_replays_do(store):
    for seed in range(3):
        play("brawler", "cpu:3", store, seed=seed)
    name = write_dataset(store, "b", ReplaySelection("brawler"), STATE_VIEW).id
    ghost = config_for("ghost")
    direct = split_for(ghost.changed(clone={"player": "brawler"})).training
    stored = split_for(ghost.changed(clone={"dataset": name})).training
    assert (direct.batch["state"] == stored.batch["state"]).all()
    assert (direct.actions == stored.actions).all()
    assert direct.returns == pytest.approx(stored.returns, abs=1e-5)
    with pytest.raises(UsageError, match="was made with delay = 0"):
        split_for(ghost.changed(clone={"dataset": name}, view={"delay": 6}))
    with pytest.raises(UsageError, match="Did you mean 'kumite/b-v0'"):
        split_for(ghost.changed(clone={"dataset": "kumite/b"}))


@pytest.mark.medium
def test_a_ghost_of_boxing_learns_from_pixels(store):
    install_boxing()
    play_as_a_person(store, [DOWN], game="boxing", max_frames=760)
    run = trained("boxer", **CLONE, view={"frame_shape": [32, 32, 1]}, steps=4000)
    assert run.config().game == "boxing" and run.points()[-1]["accuracy"] == 1


def test_a_ghost_needs_play_to_learn_from(store):
    with pytest.raises(UsageError, match="Play a few matches"):
        runs.create_run(config_for("ghost"))
    assert not runs.all_runs()
    play_as_a_person(store, [RIGHT], max_frames=200)
    run = runs.create_run(config_for("ghost"))
    worker.main(run.folder)
    assert "too few to learn from" in run.problem()


@pytest.mark.medium
def test_a_resumed_run_learns_from_its_own_corrections_only(store):
    table = {"ppo": {"envs": 32, "rollout": 32}, "steps": 1024, **SMALL}
    taught, other = trained("pupil", **table), trained("pupil!", **table)
    record = correct(store, taught, SWEEP)
    idle = correct(store, taught, 0)
    for run in (taught, other):
        resume(run, 24 * 1024)
    assert taught.points()[-1]["corrected_steps"] == 65
    assert "corrected_steps" not in other.points()[-1]
    assert share_holding("pupil", SWEEP) > 0.3 > 0.05 > share_holding("pupil!", SWEEP)
    ReplayLibrary(store).delete([record.id])
    assert [each.id for each, _ in corrected_seats(store, taught)] == [idle.id]


@pytest.mark.medium
def test_a_clone_learns_from_corrections_too(store):
    play_as_a_person(store, [RIGHT], max_frames=1000)
    run = trained("walker", **CLONE, steps=10_000)
    before = share_holding("walker", SWEEP)
    correct(store, run, SWEEP)
    resume(run, 30_000)
    assert run.points()[-1]["correction_accuracy"] > 0.5
    assert share_holding("walker", SWEEP) > 0.1 > before
