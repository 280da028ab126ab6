"""Learning agents. The learners need the `train` or the `ray` extra; runs and configs do not."""
