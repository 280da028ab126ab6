"""Two random agents in a PettingZoo parallel environment."""

import kumite

settings = kumite.EnvironmentSettingsMultiAgent(pixels=False, characters=("Suzu", "Gorm"))
env = kumite.parallel_env("dojo", settings, kumite.WrappersSettings(role_relative=True))

observations, infos = env.reset(seed=0)
while env.agents:
    actions = {agent: env.action_space(agent).sample() for agent in env.agents}
    observations, rewards, terminations, truncations, infos = env.step(actions)
env.close()

for agent, observation in observations.items():
    print(f"{agent} won {observation['own']['wins'][0]} rounds as {infos[agent]['role'].name}.")
