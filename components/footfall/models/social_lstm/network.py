"""One LSTM a person, coupled by social pooling.

Positions are complex numbers, in metres. Velocities are metres a step, in the person's own frame.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from footfall.models.network import Network, Share
from footfall.models.social_lstm.augmentation import augmented
from footfall.models.social_lstm.config import SocialLSTMConfig
from footfall.models.social_lstm.social_pooling import SocialPooling
from footfall.tasks.base import Tensors
from footfall.tasks.forecast.task import Forecast

CHANGE = 0.1  # The usual size of a change of velocity, against a velocity.


class Crowd(NamedTuple):
    """Everyone at one step."""

    position: Tensor
    velocity: Tensor
    heading: Tensor  # of length 1: the x axis of each person's frame
    scene: Tensor
    here: Tensor  # in view at the last observed step, as all but padding are
    state: tuple[Tensor, Tensor]  # the LSTM's h and c
    seats: Tensor | None  # of a padded batch


class Forced(NamedTuple):
    who: Tensor  # [agents]
    path: Tensor  # [agents, horizon]
    present: Tensor


class SocialLSTM(Network[SocialLSTMConfig, Forecast]):
    def __init__(self, config: SocialLSTMConfig, task: Forecast) -> None:
        super().__init__(config, task)
        self.embed = nn.Linear(4, config.embedding)  # W_e
        self.pool = None
        if config.pooling != "none":
            shared = config.message + 2 if config.message else config.hidden
            features = shared if config.pooling == "social" else 1
            self.pool = SocialPooling(features, config.embedding, config.grid, config.neighbourhood)
        if config.pooling == "social" and config.message:
            self.project = nn.Linear(config.hidden, config.message)
        self.lstm = nn.LSTMCell(config.embedding * (2 if self.pool else 1), config.hidden)
        self.gaussian = nn.Linear(config.hidden, 5)  # W_p: mu, sigma and rho
        nn.init.zeros_(self.gaussian.weight)  # Untrained, it is the constant-velocity model.
        nn.init.zeros_(self.gaussian.bias)
        if width := config.hypotheses:
            self.diversify = nn.Sequential(
                nn.Linear(config.hidden + 2 * task.observed, width),
                nn.ReLU(),
                nn.Linear(width, width),
                nn.ReLU(),
                nn.Linear(width, task.samples * task.horizon * 2),
            )

    def advance(self, crowd: Crowd, velocity: Tensor, seen: Tensor) -> Crowd:
        """Everyone takes one step, and the LSTMs see it (equation 2)."""
        change = (velocity - crowd.velocity) / (3 * CHANGE)
        moved = crowd._replace(position=crowd.position + velocity * crowd.heading, velocity=velocity)
        features = self.embed(torch.view_as_real(torch.stack([velocity * 2, change], 1)).flatten(1)).relu()
        if self.pool:
            features = torch.cat([features, self.pooled(moved, seen)], 1)
        return moved._replace(state=self.lstm(features, crowd.state))

    def pooled(self, crowd: Crowd, seen: Tensor) -> Tensor:
        assert self.pool
        edges = (
            self.pool.edges(crowd.position, crowd.heading, crowd.scene, seen)
            if crowd.seats is None
            else self.pool.pairs(crowd.position, crowd.heading, crowd.seats, seen)
        )
        hidden = crowd.state[0]
        if self.config.pooling == "occupancy":
            messages = hidden.new_ones(len(edges.own), 1)
        elif not self.config.message:
            messages = hidden.index_select(0, edges.other)
        else:
            world = (crowd.velocity * crowd.heading).detach()
            relative = (world[edges.other] - world[edges.own]) * crowd.heading[edges.own].conj()
            projected = self.project(hidden).index_select(0, edges.other)
            messages = torch.cat([projected, torch.view_as_real(relative * 2)], 1)
        pooled: Tensor = self.pool(edges, messages, len(hidden))
        return pooled

    def observe(self, past: Tensor, seen: Tensor, scene: Tensor, seats: Tensor | None = None) -> Crowd:
        heading = torch.ones_like(past[:, 0])
        if self.config.frame == "heading":
            recent = past[:, -1] - past[:, -2]
            heading = torch.where(recent.abs() > 1e-4, recent.sgn(), heading)
        velocities = past.diff(dim=1) * heading.conj()[:, None]
        zeros = past.real.new_zeros(len(past), self.config.hidden)
        crowd = Crowd(past[:, 0], velocities[:, 0], heading, scene, seen[:, -1], (zeros, zeros), seats)
        for step, velocity in enumerate(velocities.unbind(1)):
            crowd = self.advance(crowd, velocity, seen[:, step + 1])
            started = seen[:, step, None]  # An LSTM starts with its person's first step in view.
            crowd = crowd._replace(state=(crowd.state[0] * started, crowd.state[1] * started))
        return crowd

    def roll_out(
        self, crowd: Crowd, forced: Forced | None = None, *, sample: bool = False
    ) -> tuple[Tensor, Tensor]:
        """Positions [agents, horizon], and the spread of each one's Gaussian [agents, horizon, 3].

        Each step goes on from the mean, from a `sample`, or from where a person is `forced` to be.
        """
        positions, spreads = [], []
        present = crowd.here
        for step in range(self.task.horizon):
            output = self.gaussian(crowd.state[0])
            velocity = crowd.velocity + CHANGE * torch.complex(output[:, 0], output[:, 1])
            if sample:
                velocity = velocity + draw(output[:, 2:])
            positions.append(crowd.position + velocity * crowd.heading)
            spreads.append(output[:, 2:])
            if forced:
                true = (forced.path[:, step] - crowd.position) * crowd.heading.conj()
                velocity, present = torch.where(forced.who, true, velocity), forced.present[:, step]
            if step + 1 < self.task.horizon:
                crowd = self.advance(crowd, velocity, present)
        return torch.stack(positions, 1), torch.stack(spreads, 1)

    def nll_at(self, crowd: Crowd, path: Tensor, present: Tensor) -> tuple[Tensor, Tensor]:
        """Each step's mean and negative log-likelihood, given everyone's true positions before it."""
        expected, spread = self.roll_out(crowd, Forced(torch.ones_like(present[:, 0]), path, present))
        return expected, nll((path - expected) * crowd.heading.conj()[:, None], spread)

    def alternatives(self, crowd: Crowd, past: Tensor, best: Tensor) -> Tensor:
        """K paths [agents, K, horizon], as departures from the best one."""
        heading = crowd.heading[:, None]
        history = torch.view_as_real((past - past[:, -1:]) * heading.conj()).flatten(1)
        changes = self.diversify(torch.cat([crowd.state[0], history], 1))
        steps = torch.view_as_complex(changes.view(len(past), self.task.samples, self.task.horizon, 2))
        return best[:, None] + steps.cumsum(2) * (3 * CHANGE * heading[:, None])

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        past, future = torch.view_as_complex(inputs["past"]), torch.view_as_complex(targets["future"])
        seen, scene, config = inputs["seen"], inputs["scene"], self.config
        if self.training:
            past, future = augmented(past, future, seen, scene, config.scale, config.noise)
        # People in one crowd tell much the same story, so a scene counts by the root of its size.
        size = torch.zeros_like(past.real[:, 0]).index_add(0, scene, seen[:, -1].float())
        weight = targets["present"] * (seen[:, -2] * size[scene].rsqrt())[:, None]

        crowd = self.observe(past, seen, scene, inputs.get("seats"))
        if config.objective == "likelihood":
            best, nlls = self.nll_at(crowd, future, targets["present"])
            loss = mean(nlls, weight)
        else:
            best, spread = self.roll_out(crowd)
            miss = (future - best) * crowd.heading.conj()[:, None]
            step_miss = miss.detach().diff(dim=1, prepend=torch.zeros_like(miss[:, :1]))
            loss = mean(distance(miss), weight) + 0.01 * mean(nll(step_miss, spread), weight)
        if config.hypotheses:
            if config.objective == "likelihood":
                best, _ = self.roll_out(crowd)
            errors = distance(self.alternatives(crowd, past, best.detach()) - future[:, None])
            # Winner takes all; but early on the runners-up learn too, or some would never come to win.
            rivals = self.task.samples * (0.25 - progress)
            closest = best_of(errors.mean(2), rivals) + 0.5 * best_of(errors[..., -1], rivals)
            loss = loss + mean(closest, weight.amin(1))
        return loss

    def predict(self, inputs: Tensors) -> Tensors:
        past = torch.view_as_complex(inputs["past"])
        crowd = self.observe(past, inputs["seen"], inputs["scene"])
        if "proposed" in inputs:
            proposed = torch.view_as_complex(inputs["proposed"])
            return {"sample_nll": self.nll_at(crowd, proposed, inputs["proposed_present"])[1].mean(1)}
        forced = None
        if "given" in inputs:
            planned = torch.view_as_complex(inputs["planned"])
            forced = Forced(inputs["given"], planned, torch.ones_like(planned, dtype=torch.bool))
        best, _ = self.roll_out(crowd, forced)
        if "brief" in inputs:
            samples = best[:, None]
        elif self.config.hypotheses:
            samples = self.alternatives(crowd, past, best)
        else:
            samples = torch.stack(
                [self.roll_out(crowd, forced, sample=True)[0] for _ in range(self.task.samples)], 1
            )
        return {"best": torch.view_as_real(best), "samples": torch.view_as_real(samples)}


def distance(offset: Tensor) -> Tensor:
    """Length, rounded off at zero so that its gradient exists."""
    return (offset.real.square() + offset.imag.square() + 1e-6).sqrt()


def best_of(errors: Tensor, count: Share) -> Tensor:
    """The mean of the least `count` errors, rounded and at least one."""
    if not isinstance(count, Tensor):
        return errors.topk(max(1, round(count)), 1, largest=False, sorted=False).values.mean(1)
    count = count.round().clamp(min=1)
    counted = torch.arange(errors.shape[1], device=errors.device) < count
    return (errors.sort(1).values * counted).sum(1) / count


def mean(values: Tensor, weight: Tensor) -> Tensor:
    return (values * weight).sum() / weight.sum().clamp(min=1e-9)


def shape_of(spread: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Sigma x, sigma y and rho. The floors keep people who stand quite still from dominating the likelihood."""
    sigma = 0.005 + CHANGE * spread[..., :2].clamp(max=6).exp()
    return sigma[..., 0], sigma[..., 1], 0.99 * spread[..., 2].tanh()


def nll(miss: Tensor, spread: Tensor) -> Tensor:
    """The negative log-likelihood of a miss under the bivariate Gaussian (equations 3 to 5)."""
    sigma_x, sigma_y, rho = shape_of(spread)
    x, y, free = miss.real / sigma_x, miss.imag / sigma_y, 1 - rho.square()
    area = 2 * math.pi * sigma_x * sigma_y * free.sqrt()
    return (x.square() + y.square() - 2 * rho * x * y) / (2 * free) + area.log()


def draw(spread: Tensor) -> Tensor:
    sigma_x, sigma_y, rho = shape_of(spread)
    u, v = torch.randn(2, len(spread), device=spread.device)
    return torch.complex(sigma_x * u, sigma_y * (rho * u + (1 - rho.square()).sqrt() * v))
