# Footfall writes a stage here for each dataset in params.yaml, and `dvc repro` runs it.
# Stages of your own are left as they are.
stages: {}
