"""One folder a paper. Its `config` module holds a `Config` for each model, and must not import torch."""
