"""Games that an emulator runs: the `Game` contract on top of a small `Machine`."""
