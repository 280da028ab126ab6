"""A controller for each kind of agent that users can bring. `kinds.py` lists them."""
