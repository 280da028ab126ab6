import numpy as np
import pytest
from support.playing import Witness, play, write_script

from kumite.agents.reports import Thought, checked
from kumite.errors import UsageError
from kumite.replays.frames import Report
from kumite.replays.store import Store


@pytest.fixture
def store():
    with Store() as store:
        yield store


def test_a_script_reports_with_the_decision_that_it_is_making(tmp_path, store):
    script = write_script(
        tmp_path,
        """
        import numpy as np
        from kumite import report

        calls = 0

        def act(observation):
            global calls
            calls += 1
            if calls == 1:
                report("<b>first</b>\\n", value=np.float32([0.123456]))
                report(probabilities=(np.eye(9)[3], [0.1] * 10))
            if calls in (3, 4):
                report(value=float("nan"))
            if calls == 5:
                report(value=calls)
            return 0, 0
        """,
    )
    witness = Witness()
    record = play(script, "idle", store, witness=witness, max_frames=200)
    chances = (tuple(np.eye(9)[3]), (0.1,) * 10)
    assert store.replay(record.id).reports == [
        Report(99, 0, chances, 0.1235, "<b>first</b>"),
        Report(123, 0, (), 5.0, ""),
    ]
    assert witness.texts("error") == ["A report's value is one finite number, not nan."]
    assert record.result.frames == 200


@pytest.mark.parametrize(
    "thought",
    [
        Thought(value="high"),
        Thought(value=[1, 2]),
        Thought(value=10**400),
        Thought(probabilities=[0.5, 0.5]),
        Thought(probabilities=[[-1, 2], [0, 0, 0]]),
        Thought(probabilities={"left": 1}),
    ],
)
def test_a_faulty_report_is_refused_with_the_reason(thought):
    with pytest.raises(UsageError, match="A report's"):
        checked(thought, (2, 3))


def test_probabilities_may_come_end_to_end_or_as_a_batch_of_one():
    flat = np.array([[0.25, 0.75, 1 / 3, 1 / 3, 1 / 3]])
    assert checked(Thought(flat), (2, 3)).probabilities == ((0.25, 0.75), (0.333,) * 3)


def test_the_built_in_agents_say_what_they_are_after(store):
    replay = store.replay(play("brawler", "sentinel", store).id)
    for seat, wanted in enumerate(("Closing the distance", "Keeping its distance")):
        texts = [report.text for report in replay.reports if report.seat == seat]
        assert len(texts) == replay.seat_summary(seat).decisions
        assert wanted in texts and len(set(texts)) > 5
    searched = store.replay(play("search", "idle", store, max_frames=300).id).reports
    assert all((report.value > 0.5) == ("lands" in report.text) for report in searched)
    assert max(report.value for report in searched) > 1
