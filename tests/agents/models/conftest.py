from importlib.util import find_spec

# They import the train extra at their top. In CI, other tests fail if it is missing.
collect_ignore = [] if find_spec("torch") else ["test_pytorch_models.py", "test_sb3_algorithms.py"]
