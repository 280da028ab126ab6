"""The method `rllib`: PPO with workers on Ray, for one policy or for two that fight each other."""

from contextlib import ExitStack, closing

from kumite.errors import EngineError, UsageError
from kumite.matches.executors.on_ray import LOCAL, connect
from kumite.training.job import TrainingJob
from kumite.training.rllib.evaluation import Evaluator
from kumite.training.sb3.network import Network, prepare_torch

_MOST_EMPTY_UPDATES = 3


def train(job: TrainingJob) -> None:
    address, workers = job.config.rllib.address, job.config.rllib.workers
    Network(job.config)  # a fault in the user's own is plainer here than from a worker
    job.say("Starting Ray" if address == LOCAL else f"Joining Ray at {address}")
    ray = connect(address, workers)
    try:
        if (cores := int(ray.cluster_resources().get("CPU", 0))) < workers:
            raise UsageError(  # RLlib would wait for ever
                f"rllib.workers is {workers}, and the cluster at {address} has room for {cores}. "
                "Add nodes, or ask for fewer workers."
            )
        _learn(job)
    except ray.exceptions.RayError as error:
        raise EngineError(f"A worker failed. {job.run.log} says why.") from error
    finally:
        ray.shutdown()


def _learn(job: TrainingJob) -> None:
    from kumite.training.rllib.algorithm import RllibPpo  # Ray reads its settings as it loads

    config = job.config
    device = prepare_torch(config, job.seed)
    job.say(f"Starting {config.rllib.workers} workers; the first time, the game is compiled")
    with ExitStack() as stack:
        algorithm = stack.enter_context(closing(RllibPpo(config, job.seed, device)))
        evaluator = None
        if algorithm.duel:
            evaluator = stack.enter_context(closing(Evaluator(config, job.seed)))
        if job.resumed:
            algorithm.load(job.resumed)
        elif config.start_from:
            algorithm.start_from(config.start_from)
        empty = 0
        while job.goes_on():
            steps, measures = algorithm.update(job.steps)
            empty = 0 if steps else empty + 1
            if empty >= _MOST_EMPTY_UPDATES:
                raise EngineError(f"The workers have stopped playing. {job.run.log} says why.")
            if steps:
                if evaluator:
                    measures |= evaluator.measure(algorithm.networks[0])
                job.report(job.steps + steps, measures)
            if job.checkpoint_due():
                with job.checkpoint() as folder:
                    algorithm.save(folder)
        with job.checkpoint() as folder:
            algorithm.save(folder)
