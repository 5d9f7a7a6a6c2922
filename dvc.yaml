# Footfall writes two stages here for each dataset in params.yaml, and `dvc repro` runs them.
# Stages of your own are left as they are.
stages: {}
