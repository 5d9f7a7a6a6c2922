"""A variational RNN an agent, with shared weights, coupled by graph networks.

    prior       p(z_t | past)        = N(GNN_pri(h_{t-1}))
    inference   q(z_t | x_t, past)   = N(GNN_enc([x_t, h_{t-1}]))
    generation  p(x_t | z_t, past)   = N(GNN_dec([z_t, h_{t-1}]))
    recurrence  h_t                  = GRU([x_t, z_t], h_{t-1})

x_t is the change of velocity. Each network also sees its node's `state`: kind, position, velocity and plan.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from footfall.models.graph_vrnn.config import GraphVRNNConfig
from footfall.models.graph_vrnn.graph_network import GraphNetwork, neighbourhoods
from footfall.models.graph_vrnn.planner import Planner
from footfall.models.graph_vrnn.plays import Layout, Plays
from footfall.models.network import Network, Share
from footfall.tasks.base import Examples, Tensors
from footfall.tasks.forecast.examples import KINDS
from footfall.tasks.forecast.task import Forecast

BALL = KINDS.index("ball")
LOOK_AHEAD = (0, 5, 15)  # steps
STATE = len(KINDS) + 5 + 2 * len(LOOK_AHEAD)
CONDITIONED = 0.25  # the share of training plays in which some futures are given
EDGES_PER_BATCH = 2**16


class Gaussian(NamedTuple):
    mean: Tensor
    deviation: Tensor

    @classmethod
    def of(cls, output: Tensor) -> "Gaussian":
        mean, raw = output.tensor_split(2, -1)
        return cls(mean, softplus(raw) + 0.01)

    def draw(self, temperature: float = 1) -> Tensor:
        return (
            self.mean + temperature * self.deviation * torch.randn_like(self.mean)
            if temperature
            else self.mean
        )

    def nll(self, value: Tensor) -> Tensor:
        return (
            ((value - self.mean) / self.deviation).square() / 2 + (math.sqrt(math.tau) * self.deviation).log()
        ).sum(-1)

    def kl(self, other: "Gaussian") -> Tensor:
        ratio, shift = self.deviation / other.deviation, (self.mean - other.mean) / other.deviation
        return ((ratio.square() + shift.square() - 1) / 2 - ratio.log()).sum(-1)


class GraphVRNN(Network[GraphVRNNConfig, Forecast]):
    centre: Tensor  # metres
    spread: Tensor
    pace: Tensor  # metres a step
    top_pace: Tensor  # by kind
    agility: Tensor  # by kind: the usual change of velocity

    def __init__(self, config: GraphVRNNConfig, task: Forecast) -> None:
        super().__init__(config, task)
        hidden, edge, latent, sums = config.hidden, config.edge, config.latent, config.neighbourhoods
        self.prior = GraphNetwork(hidden + STATE, edge, hidden, 2 * latent, sums) if latent else None
        self.encoder = GraphNetwork(hidden + STATE + 2, edge, hidden, 2 * latent, sums) if latent else None
        self.decoder = GraphNetwork(hidden + STATE + latent, edge, hidden, 4, sums)
        self.rnn = nn.GRUCell(STATE + 2 + latent, hidden)
        features = len(KINDS) + 3 + 2 * (task.observed - 1 + task.horizon)
        self.planner = Planner(features, config.planner, task.horizon, sums) if config.planner else None
        for name, size in {
            "centre": 2,
            "spread": 1,
            "pace": 1,
            "top_pace": len(KINDS),
            "agility": len(KINDS),
        }.items():
            self.register_buffer(name, torch.ones(size))

    def fit_normalization(self, examples: Examples) -> None:
        inputs, targets = examples.batch(np.linspace(0, len(examples) - 1, 256).astype(np.int64))
        path = torch.cat([inputs["past"], targets["future"]], 1)[targets["scored"]]
        kind = inputs["kind"][targets["scored"]]
        speed, change = path.diff(dim=1).norm(dim=-1), path.diff(n=2, dim=1).norm(dim=-1)
        self.centre[:] = 0 if kind.any() else path.mean((0, 1))
        self.spread[:], self.pace[:] = (path - self.centre).square().mean().sqrt() + 1e-3, speed.mean() + 1e-3
        for index in range(len(KINDS)):
            these = kind == index if (kind == index).any() else kind >= 0
            self.top_pace[index], self.agility[index] = speed[these].max() + 1e-3, change[these].mean() + 1e-3

    def graph(self, position: Tensor, present: Tensor, kind: Tensor) -> Tensor | None:
        if self.config.graph == "diagonal":
            return None
        return neighbourhoods(position, present, kind == BALL, 10 * self.pace, self.config.neighbourhoods)

    def plan(self, plays: Plays) -> Tensor:
        """Where everyone is expected, at every step. Without a planner, it is where they were last seen."""
        past, future = plays.path.tensor_split([self.task.observed])
        if not self.planner:
            return past[-1].expand_as(plays.path)
        velocity, given = past.diff(dim=0) / self.pace, plays.given[..., None]
        motion = (
            torch.cat([velocity.asinh(), (future - past[-1]) / self.spread * given]).movedim(0, 2).flatten(2)
        )
        features = torch.cat([plays.one_hot(), given, (past[-1] - self.centre) / self.spread, motion], -1)
        ahead = self.planner(
            features, self.graph(past[-1], plays.present[len(past) - 1], plays.kind), velocity[-1]
        )
        return torch.cat([past[-1].expand_as(past), torch.where(given, future, past[-1] + self.pace * ahead)])

    def state(self, plays: Plays, plan: Tensor, step: Tensor, position: Tensor, velocity: Tensor) -> Tensor:
        """[steps, scenes, agents, STATE]. The plan shows from the last observed step on."""
        elapsed = (step - self.task.observed + 1)[:, None, None, None].expand(*position.shape[:-1], 1)
        guided = (elapsed >= 0) * bool(self.planner)
        leads = [
            (plan[(step + n).clamp(max=len(plan) - 1)] - position) * guided / (10 * self.pace)
            for n in LOOK_AHEAD
        ]
        kind = plays.one_hot().expand(len(step), -1, -1, -1)
        own = [
            (position - self.centre) / self.spread,
            (velocity / self.pace).asinh(),
            elapsed / self.task.horizon,
        ]
        return torch.cat([kind, *own, *leads], -1)

    def recur(self, hidden: Tensor, state: Tensor, change: Tensor, latent: Tensor) -> Tensor:
        inputs = torch.cat([state, change.asinh(), latent], -1)
        updated: Tensor = self.rnn(inputs.flatten(0, 1), hidden.flatten(0, 1))
        return updated.view_as(hidden)

    def posterior(self, hidden: Tensor, state: Tensor, change: Tensor, graph: Tensor | None) -> Gaussian:
        if not self.encoder:
            return Gaussian(change[..., :0], change[..., :0])
        return Gaussian.of(self.encoder(torch.cat([hidden, state, change.asinh()], -1), graph))

    def filter(
        self, plays: Plays, plan: Tensor, steps: int, temperature: float
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Follow the first `steps` true steps: the last h, and the negative ELBO of each change with its mask."""
        path = plays.path[:steps]
        present = plays.present[:steps]
        agility = self.agility[plays.kind][..., None]
        velocity = path.diff(dim=0)
        changes, known = velocity.diff(dim=0) / agility, present[2:] & present[1:-1] & present[:-2]
        states = self.state(
            plays, plan, torch.arange(1, steps - 1, device=path.device), path[1:-1], velocity[:-1]
        )
        graphs = self.graph(path[1:-1], present[1:-1], plays.kind)
        hidden, history = path.new_zeros(*plays.kind.shape, self.config.hidden), []
        for step, (state, change) in enumerate(zip(states, changes * known[..., None], strict=True)):
            posterior = self.posterior(hidden, state, change, None if graphs is None else graphs[step])
            history.append((hidden, *posterior, latent := posterior.draw(temperature)))
            hidden = torch.where(known[step, ..., None], self.recur(hidden, state, change, latent), hidden)
        if not history or steps <= self.task.observed:
            return hidden, changes[..., 0], known

        # Nothing feeds back from the prior or the decoder, so they take all steps at once.
        hiddens, means, deviations, latents = (torch.stack(part) for part in zip(*history, strict=True))
        decoded = Gaussian.of(self.decoder(torch.cat([hiddens, states, latents], -1), graphs))
        bound = decoded.nll(changes) + 2 * agility[..., 0].log()
        if self.prior:
            prior = Gaussian.of(self.prior(torch.cat([hiddens, states], -1), graphs))
            bound = bound + Gaussian(means, deviations).kl(prior)
        return hidden, bound, known

    def generate(self, plays: Plays, plan: Tensor, hidden: Tensor, temperature: float) -> Tensor:
        """One future [horizon, scenes, agents, 2], from the h of the last observed step."""
        now, given = self.task.observed - 1, plays.given[..., None]
        position, velocity, positions = plays.path[now], plays.path[now] - plays.path[now - 1], []
        agility, top_pace = self.agility[plays.kind][..., None], self.top_pace[plays.kind][..., None]
        conditioned = bool(given.any())
        for step in torch.arange(now, now + self.task.horizon, device=hidden.device)[:, None]:
            state = self.state(plays, plan, step, position[None], velocity[None])[0]
            graph = self.graph(position, plays.present[now], plays.kind)
            nodes = torch.cat([hidden, state], -1)
            latent = Gaussian.of(self.prior(nodes, graph)).draw(temperature) if self.prior else nodes[..., :0]
            decoded = Gaussian.of(self.decoder(torch.cat([nodes, latent], -1), graph))
            wanted = velocity + agility * decoded.draw(temperature)
            wanted = wanted / (wanted.norm(dim=-1, keepdim=True) / top_pace).clamp(min=1)
            wanted = torch.where(given, plays.path[step + 1][0] - position, wanted)
            change, velocity, position = (wanted - velocity) / agility, wanted, position + wanted
            if conditioned:
                latent = torch.where(
                    given, self.posterior(hidden, state, change, graph).draw(temperature), latent
                )
            hidden = self.recur(hidden, state, change, latent)
            positions.append(position)
        return torch.stack(positions)

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        plays = Plays.of(Layout.of(inputs), inputs, targets["future"], targets["present"])
        if self.training:
            plays = plays.augmented(CONDITIONED if self.planner else 0)
        plan, now = self.plan(plays), self.task.observed
        _, bound, known = self.filter(plays, plan.detach(), len(plan), 1)
        loss = mean(bound, known & ~plays.given)
        if self.planner:
            miss = ((plan - plays.path)[now:].square().sum(-1) + 1e-6).sqrt() / self.pace
            loss = loss + 0.3 * mean(miss, plays.present[now:] & ~plays.given)
        return loss

    def predict(self, inputs: Tensors) -> Tensors:
        layout, now = Layout.of(inputs), self.task.observed
        unknown = inputs["past"].new_zeros(len(inputs["past"]), self.task.horizon, 2)
        future = inputs.get("proposed", inputs.get("planned", unknown))
        plays = Plays.of(layout, inputs, future, inputs.get("proposed_present", unknown[..., 0].bool()))
        plan = self.plan(plays)
        if "proposed" in inputs:
            return {"sample_nll": layout.packed(self.filter(plays, plan, len(plan), 1)[1][now - 2 :].mean(0))}
        best = (
            plan[now:] if self.planner else self.generate(plays, plan, self.filter(plays, plan, now, 0)[0], 0)
        )
        outputs = {"best": layout.packed(best.movedim(0, 2))}
        if "brief" not in inputs:
            (scenes, agents), samples = layout.shape, []
            batch_size = max(1, EDGES_PER_BATCH // (scenes * agents**2))
            for copies in map(len, torch.arange(self.task.samples).split(batch_size)):
                many = Plays(
                    *(
                        torch.cat([part] * copies, axis)
                        for part, axis in zip(plays, (1, 1, 0, 0), strict=True)
                    )
                )
                plans, temperature = torch.cat([plan] * copies, 1), self.config.temperature
                hidden = self.filter(many, plans, now, temperature)[0]
                samples.append(self.generate(many, plans, hidden, temperature).unflatten(1, (copies, scenes)))
            outputs["samples"] = layout.packed(torch.cat(samples, 1).permute(2, 3, 1, 0, 4))
        return outputs


def mean(values: Tensor, mask: Tensor) -> Tensor:
    return torch.where(mask, values, 0).sum() / mask.sum().clamp(min=1)
