"""Versions of one trained model, with its corrections scaled down, in the real registry."""

import copy
from functools import cache

import torch

from footfall.config.params import GateConfig
from footfall.data.store import snapshots
from footfall.pipeline.jobs import Job
from footfall.registry import packaging, promotion
from footfall.registry.provenance import Fingerprint, Provenance
from footfall.registry.runs import Run
from footfall.registry.stored import StoredModel
from footfall.training.trainer import Trainer
from support.jobs import WELL


@cache
def trained(data, horizon):
    trial = Trainer.prepare(Job.from_form("social-lstm", "crowd", WELL).config(), {"horizon": horizon}, data)
    trial.fit()
    return trial


class Contest:
    def __init__(self, registry, data, name, folder):
        self.registry, self.data, self.name, self.folder = registry, data, name, folder

    def enter(self, skill, seen=(), horizon=12):
        """Register a version. At a skill of 0 it is constant velocity; at 1 it is the trained model."""
        trial = trained(self.data, horizon)
        network = copy.deepcopy(trial.network)
        with torch.no_grad():
            for weight in network.gaussian.parameters():
                weight *= skill
        lineage = {"groups": [], "digests": list(self.data.groups["digest"][list(seen)])}
        StoredModel(network, network.task, lineage).save(self.folder / "model", trial.validation)
        made = Provenance(
            model="social-lstm",
            dataset="crowd",
            job="",
            fingerprint=Fingerprint(data="", settings=str(skill), code=""),
            address="",
            metric="ade",
            metrics={"ade": 1},
            baseline={},
        )
        with Run.started(self.registry, "forecast", "entered", {}) as run:
            return self.registry.register(self.name, packaging.log(self.folder / "model", run), run.id, made)

    def challenge(self, entry):
        return promotion.challenge(self.registry, entry, self.data, GateConfig())

    def files(self, entry):
        return next(self.registry.workspace.state.glob(f"mlflow/artifacts/*/{entry.run}/artifacts/model"))

    def champion(self):
        return self.registry.champion(self.name)


@cache
def crowd_data(served, address):
    return snapshots.load(served, "crowd", address)
