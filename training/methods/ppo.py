"""The method `ppo`: one agent against opponents that do not change."""

from contextlib import ExitStack

from kumite.training.corrections.reading import Corrections
from kumite.training.job import TrainingJob
from kumite.training.sb3.export import save_agent
from kumite.training.sb3.learner import Learner
from kumite.training.sb3.network import Network, new_network, prepare_torch
from kumite.training.vec_env import TrainingVecEnv, env_count, lanes_for


def train(job: TrainingJob) -> None:
    config, seed = job.config, job.seed
    device = prepare_torch(config, seed)
    network = Network(config).to(device) if job.resumed else new_network(config, device)
    job.say("Starting the game; the first time, it is compiled")
    with ExitStack() as stack:
        lanes = lanes_for(config, env_count(config, config.opponents), stack)
        learner = Learner(config, network, TrainingVecEnv(config, lanes, seed))
        if job.resumed:
            learner.load(job.resumed)
        learner.start_afresh()
        corrections = Corrections(job, network, learner.model.policy.optimizer)
        while job.goes_on():
            corrections.look_for_more()
            steps, measures = learner.update()
            job.report(job.steps + steps, measures | corrections.measures(network))
            if job.checkpoint_due():
                _save(job, learner)
        _save(job, learner)


def _save(job: TrainingJob, learner: Learner) -> None:
    with job.checkpoint() as folder:
        save_agent(learner.network, folder)
        learner.save(folder)
