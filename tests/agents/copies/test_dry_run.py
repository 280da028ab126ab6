from kumite.agents.copies.dry_run import DryRun


def failed(where, what):
    return DryRun(failure=f"Cannot load bot: {where}: {what}")


def test_the_line_tells_errors_apart_and_not_timeouts():
    late, error = "Still loading after 0.2 s.", "KeyError: 'x'"
    assert failed("bot.py", late).is_like(failed("bot.py, line 3", late))
    assert not failed("bot.py, line 2", error).is_like(failed("bot.py, line 3", error))
    assert not failed("bot.py, line 3", late).is_like(failed("bot.py, line 3", error))
