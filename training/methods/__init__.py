"""The ways to train. Each has `train(job)`, which reports as it goes and ends on a checkpoint."""
