"""Trains with Stable-Baselines3 (the `train` extra), and writes an agent that plays matches.

    python train_and_fight.py 2000000
    kumite match trained/agent.py cpu:1 --watch

The default number of steps only shows that it runs.
"""

import json
import sys
from pathlib import Path

from stable_baselines3 import PPO

import kumite

AGENT = """import json
from pathlib import Path

from stable_baselines3 import PPO

VIEW = json.loads(Path(__file__).with_name("view.json").read_text())
model = PPO.load(Path(__file__).with_name("model.zip"), device="cpu")


def act(observation):
    return model.predict(observation)[0]
"""

steps = int(sys.argv[1]) if len(sys.argv) > 1 else 2048
settings = kumite.EnvironmentSettings(pixels=False, extras=["position", "move"], opponent="cpu:1")
wrappers = kumite.WrappersSettings(
    normalize_reward=True, add_last_action=True, scale=True, role_relative=True, flatten=True
)
env, _ = kumite.make_sb3_env("dojo", settings, wrappers, num_envs=32)
model = PPO("MultiInputPolicy", env, n_steps=64, batch_size=512, n_epochs=4, seed=0, verbose=1)
model.learn(steps)

folder = Path("trained")
folder.mkdir(exist_ok=True)
model.save(folder / "model.zip")
view = env.get_attr("view_settings")[0].to_json()
(folder / "view.json").write_text(json.dumps(view, indent=2))
(folder / "agent.py").write_text(AGENT)
env.close()
print(f"Now run: kumite match {folder / 'agent.py'} cpu:1 --watch")
