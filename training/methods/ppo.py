"""The method `ppo`: one agent against opponents that do not change."""

from contextlib import ExitStack

from kumite.training.corrections.reading import CorrectionReader
from kumite.training.job import TrainingJob
from kumite.training.learners import save_checkpoint
from kumite.training.methods.trainee import Trainee
from kumite.training.vec_env import TrainingVecEnv, env_count, groups_for


def train(job: TrainingJob) -> None:
    config = job.config
    job.say("Starting the game; the first time, it is compiled")
    with ExitStack() as stack:
        groups = groups_for(config, env_count(config, config.opponents), stack)
        env = TrainingVecEnv(config, groups, job.seed)
        trainee = Trainee(config, env, job.seed, job.start)
        learner = trainee.learner
        learner.steps = job.steps
        corrections = CorrectionReader(job) if "correction_weight" in learner.config_keys else None
        learner.corrections = corrections
        env.reset()
        while job.goes_on():
            if corrections:
                corrections.look_for_more()
            steps, measures = trainee.update()
            job.report(job.steps + steps, measures)
            if job.checkpoint_due():
                with job.checkpoint() as folder:
                    save_checkpoint(learner, folder)
        with job.checkpoint() as folder:
            save_checkpoint(learner, folder)
