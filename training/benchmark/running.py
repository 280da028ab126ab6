"""Plays the suite."""

from functools import partial
from itertools import product

from kumite.agents.catalog import resolve_agent
from kumite.engine import checks
from kumite.errors import UsageError, unknown
from kumite.matches.evaluation import Evaluation, evaluate_pair
from kumite.matches.request import MatchRequest
from kumite.matches.resolve import resolve
from kumite.system.processes import usable_cores
from kumite.system.progress import Progress, as_stage, no_progress
from kumite.system.workers import run_in_children
from kumite.training.benchmark.result import BenchmarkResult
from kumite.training.benchmark.suite import Suite, read_suite, version_of
from kumite.training.exploit.attacking import exploit
from kumite.training.exploit.report import KINDS, AttackOutcome
from kumite.training.exploit.target import Target


def benchmark(
    agent: str,
    *,
    track: str = "instant",
    matches: int | None = None,
    exploits: bool = True,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> BenchmarkResult:
    """`jobs` never changes the result."""
    suite, track, resolved = read_suite(), track.strip().casefold(), resolve_agent(agent)
    if track not in suite.tracks:
        raise unknown("track", track, suite.tracks)
    if resolved.spec.is_person:
        raise UsageError("A person cannot play so many matches. Name an agent or a CPU level.")
    if resolved.spec.is_cpu and suite.tracks[track]:
        raise UsageError("The CPU keeps its own reaction time. Leave out the track.")
    matches = suite.matches if matches is None else checks.whole("matches", matches, 1, 10**6)
    if matches % suite.least_matches:
        raise UsageError(
            f"matches must be a multiple of {suite.least_matches}, so that every pair of "
            f"characters plays from both seats, not {matches}."
        )
    jobs = usable_cores() if jobs is None else checks.whole("jobs", jobs, 1, 1024)
    suite.refuse_changed_parts()
    name, delay = resolved.controller(suite.spec).name, suite.tracks[track]
    version, share = version_of(agent, suite.spec), 0.3 if exploits else 1

    def report(done: list[float]) -> None:
        progress(f"{done.count(1)} of {len(done)} opponents played", share * sum(done) / len(done))

    calls = [partial(_play, suite, agent, each, delay, matches) for each in suite.opponents]
    played = dict(zip(suite.opponents, run_in_children(calls, jobs, report), strict=True))
    attacking = as_stage(progress, "Searching for exploits", share, 1)
    attack = _best_attack(suite, agent, delay, jobs, attacking) if exploits else None
    return BenchmarkResult(suite, name, version, track, matches, played, attack)


def _play(
    suite: Suite, agent: str, opponent: str, delay: int, matches: int, *, progress: Progress
) -> Evaluation:
    """An agent that has a character of its own keeps it. Any other takes each in turn."""
    request = resolve(MatchRequest((agent, opponent), suite.game, suite.seed, delay=(delay, 0)))
    choices = (
        each.characters_in(suite.spec)[:1] or suite.spec.character_names
        for each in request.controllers(suite.spec)
    )
    pairings = [((own,), (other,)) for own, other in product(*choices)]
    return evaluate_pair(request, matches, progress, pairings)


def _best_attack(
    suite: Suite, agent: str, delay: int, jobs: int, progress: Progress
) -> AttackOutcome:
    """The attacker plays on the same track. The dearer kinds are spared once one wins all."""
    steps = suite.exploit_steps if Target.of(agent, suite.game, delay).batched else None
    attack = partial(exploit, agent, game=suite.game, delay=delay, steps=steps, seed=suite.seed)
    found: list[AttackOutcome] = []
    for place, kind in enumerate(KINDS):
        stage = as_stage(progress, "", place / len(KINDS), (place + 1) / len(KINDS))
        found.append(attack(attacks=[kind], jobs=jobs, replays=False, progress=stage).best)
        if found[-1].win_rate == 1:
            break
    return max(found, key=lambda outcome: outcome.win_rate)
