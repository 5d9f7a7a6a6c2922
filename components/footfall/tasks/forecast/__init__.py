"""Given a few seconds of everyone's past, where will each agent go?

A model gets the inputs of `Windows`, and returns best [agents, horizon, 2] and samples [agents, K, horizon, 2].
Further inputs ask for something else:

    brief                                   only `best` is wanted
    given [agents], planned [like best]     these agents will take these paths: predict the rest
    proposed [like best], proposed_present  return sample_nll [agents], a step's mean negative log-likelihood
                                            (or a bound on it), if the model has one
"""
