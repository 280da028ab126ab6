from kumite import forward


def act(observation):
    return forward(observation), "LP"
