"""The energy map, learned by maximum likelihood, and its four applications."""

from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from footfall.models.crowd_energy.config import CrowdEnergyConfig
from footfall.models.crowd_energy.destinations import Destinations
from footfall.models.crowd_energy.energy import GAIN, EnergyMap
from footfall.models.crowd_energy.routes import Terrain, each
from footfall.models.network import Network, Share
from footfall.tasks.base import Examples, Tensors
from footfall.tasks.route.task import Route

POWERS = (0.05, 0.1, 0.2, 0.35, 0.6, 1.0)
ENDS = 8  # points tried round each exit


class CrowdEnergy(Network[CrowdEnergyConfig, Route]):
    pace: Tensor  # metres a second

    def __init__(self, config: CrowdEnergyConfig, task: Route) -> None:
        super().__init__(config, task)
        self.map = EnergyMap(config, task.floor)
        self.destinations = Destinations(task.floor) if config.ranking == "learned" else None
        # Where people are says which cells are easy, but not how far they will go out of their way for them.
        # So the map is raised to whichever of POWERS gives the routes nearest to the training walks.
        self.powers = nn.Parameter(torch.zeros(len(POWERS))) if config.layout else None
        self.register_buffer("pace", torch.ones(()))

    def fit_normalization(self, examples: Examples) -> None:
        walks = examples.batch(np.linspace(0, len(examples) - 1, 256).astype(np.int64))[1]
        self.pace.copy_(
            (walks["walked"].diff(dim=1).norm(dim=2).sum(1) / walks["seconds"]).median().clamp(min=0.1)
        )

    def terrains(self, crowd: Tensors, *, raised: bool = True) -> list[Terrain]:
        with torch.no_grad():
            energy = self.map(crowd) - self.map.static().median()
        power = POWERS[int(self.powers.argmax())] if raised and self.powers is not None else 1
        return [Terrain(power * frame, self.task.floor.walkable) for frame in energy.cpu().numpy()]

    def in_cells(self, metres: Tensor) -> np.ndarray:
        return np.asarray(metres.double().cpu() / self.task.floor.cell)

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        few = self.config.frames * (1 if self.training else 8)
        crowd = {name: value[:few] for name, value in inputs.items()}
        loss = self.map.nll(crowd, targets["counted"][:few])
        if self.powers is not None:
            walked = self.in_cells(targets["walked"][:few])
            errors = each(
                partial(Terrain.errors, personalities=POWERS), self.terrains(crowd, raised=False), walked
            )
            expected = (GAIN * self.powers).softmax(0) @ errors.mean(0).to(loss.device)
            loss = loss + expected * self.task.floor.cell * 0.1
        if self.destinations:
            wrong = nn.functional.cross_entropy(
                self.destinations(targets), targets["exit"], ignore_index=-1, reduction="sum"
            )
            loss = loss + wrong / len(targets["exit"])
        return loss

    def predict(self, inputs: Tensors) -> Tensors:
        terrains, cell = self.terrains(inputs), self.task.floor.cell
        if "goal" in inputs:
            return {
                "route": cell
                * each(Terrain.route, terrains, self.in_cells(inputs["start"]), self.in_cells(inputs["goal"]))
            }
        if "part" in inputs:
            rule = partial(Terrain.mismatch, outlines=self.task.floor.outlines(ENDS) / cell)
            by_rule = -cell * each(rule, terrains, self.in_cells(inputs["part"]))
            return (
                {"exits": self.destinations(inputs), "rule_exits": by_rule}
                if self.destinations
                else {"exits": by_rule}
            )
        if "walked" in inputs:
            over_cost, personality, least, length = each(
                Terrain.judge, terrains, self.in_cells(inputs["walked"])
            ).T
            # A detour is a cost that no personality explains, and loitering is time that the distance does not.
            # A few metres or seconds more are nothing.
            metres = inputs["walked"].diff(dim=1).norm(dim=2).sum(1).cpu()
            delay = (inputs["seconds"].cpu() + 10) / (metres / self.pace.cpu() + 10)
            detour = least.relu() * length * cell / (length * cell + 10)
            abnormality = 2 * detour.log1p() + delay.log().relu()
            return {"over_cost": over_cost, "personality": personality, "abnormality": abnormality}
        energy = torch.tensor(np.array([terrain.energy for terrain in terrains]))
        return {"energy": energy - energy[:, self.map.walkable.cpu()].amin(1)[:, None, None]}
