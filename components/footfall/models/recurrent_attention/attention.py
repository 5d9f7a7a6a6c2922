"""Recurrent attention: a coarse view of everything says where to take a few close looks.

context network     h_0 = f_c(coarse view)
location network    l_t ~ pi(. | h_{t-1})
glimpse network     g_t = f_g(x, l_t)
controller          h_t = LSTM(g_t, h_{t-1})
classifier          p_0 = softmax(W h_0),  p_t = softmax(W (h_0 + g_t) / 2)
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from footfall.models.network import Share
from footfall.models.recurrent_attention.config import AttentionConfig
from footfall.models.recurrent_attention.glimpse_network import GlimpseNetwork
from footfall.models.recurrent_attention.signal_network import SMOOTHING, SignalNetwork, within
from footfall.tasks.activity.task import Activity
from footfall.tasks.base import Examples, Tensors

LABEL_SMOOTHING = 0.3  # label smoothing
AT_RANDOM = 2


class Episode(NamedTuple):
    context: Tensor  # [stretches, classes]: W h_0
    seen: Tensor  # [stretches, glimpses, classes]: W g_t
    start: Tensor  # the rest are [stretches, glimpses]
    revisit: Tensor
    log_probability: Tensor
    entropy: Tensor
    baseline: Tensor


def rewards(context: Tensor, steps: Tensor, label: Tensor, revisit: Tensor, kind: str) -> Tensor:
    """rew-single is 1 where step t is right and p_t exceeds p_0; rew-multi halves it at a place already visited."""
    truth = label[:, None, None].expand(-1, steps.shape[1], 1)
    surer = steps.log_softmax(2).gather(2, truth)[..., 0] > context.log_softmax(1).gather(1, label[:, None])
    single = ((steps.argmax(2) == label[:, None]) & surer).float()
    return single * (1 - 0.5 * revisit) if kind == "multi" else single


class RecurrentAttention(SignalNetwork[AttentionConfig]):
    def __init__(self, config: AttentionConfig, task: Activity) -> None:
        super().__init__(config, task)
        width, channels = config.width, len(task.channels)
        # Bins have a fixed size, so a longer recording has more of them. A place is two bins.
        self.bin, self.size = max(2, task.length // config.coarse), min(config.glimpse, max(16, task.length))
        whole = task.dense and task.length <= self.size  # One glimpse sees all of a window.
        self.glimpses = 1 if whole else config.glimpses
        self.context = nn.ModuleList(
            [
                nn.Conv1d(8 * channels, width, 4, 2, 1),
                *(nn.Conv1d(width, width, 3, padding=1) for _ in range(2)),
            ]
        )
        self.salience = nn.Linear(width, 1)
        self.start = nn.Sequential(nn.Linear(width, 2 * width), nn.Tanh())
        self.glimpse = GlimpseNetwork(channels, width)
        self.controller = nn.LSTMCell(2 * width + 1, 2 * width)
        self.key, self.query, self.location = nn.Linear(width, 16), nn.Linear(2 * width, 16), nn.Linear(16, 1)
        self.novelty = nn.Parameter(torch.zeros(2))  # how a place near an earlier glimpse is to be weighed
        self.baseline = nn.Linear(2 * width + config.glimpses, 1)
        self.classifier = nn.Linear(2 * width, len(task.classes))

    def fit_normalization(self, examples: Examples) -> None:
        super().fit_normalization(examples)
        inputs = self.some(examples)
        signal, length = self.prepared(inputs)
        self.glimpse.fit_normalization(self.window(signal, length, length // 2)[0])

    def coarse_features(self, signal: Tensor, length: Tensor) -> tuple[Tensor, Tensor]:
        """Features [stretches, places, width], and which places exist.

        Each bin gives its mean, spread, roughness and correlations: plain subsampling would alias the rate of the
        steps. Each is also given against the recording's usual, since people differ more than their gaits do.
        """
        place = 2 * self.bin
        bins = nn.functional.pad(signal, (0, -signal.shape[2] % place), "replicate").unflatten(
            2, (-1, self.bin)
        )
        mean = bins.mean(3)
        swing = bins - mean[..., None]
        spread, roughness = (part.square().mean(3) + 1e-3 for part in (swing, bins.diff(dim=3)))
        together = (swing * swing.roll(1, 1)).mean(3) / (spread * spread.roll(1, 1)).sqrt()
        real = within((length + place - 1) // place, bins.shape[2] // 2)[:, None]
        coarse = torch.cat([mean, spread.log() / 2, roughness.log() / 2, together], 1)
        counted = real.repeat_interleave(2, 2)
        usual = (coarse * counted).sum(2, keepdim=True) / counted.sum(2, keepdim=True)
        features = torch.cat([coarse, 3 * (coarse - usual)], 1) * counted
        for convolution in self.context:
            features = convolution(features).relu() * real
        return features.mT, real[:, 0]

    def window(self, signal: Tensor, length: Tensor, centre: Tensor) -> tuple[Tensor, Tensor]:
        """The glimpse around `centre`, moved to lie within the recording, and where it starts."""
        start = torch.minimum(centre - self.size // 2, length - self.size).clamp(min=0)
        index = (start[:, None] + torch.arange(self.size, device=signal.device)).clamp(
            max=signal.shape[2] - 1
        )
        return signal.gather(2, index[:, None].expand(-1, signal.shape[1], -1)), start

    def attend(self, signal: Tensor, length: Tensor) -> Episode:
        places, real = self.coarse_features(signal, length)
        salience = self.salience(places)[..., 0].masked_fill(~real, -1e4)
        first = self.start((salience.softmax(1)[..., None] * places).sum(1))  # h_0
        state, keys, steps = (first.detach(), torch.zeros_like(first)), self.key(places.detach()), []
        centres = (2 * torch.arange(places.shape[1], device=signal.device) + 1) * self.bin
        nearest = torch.full_like(salience, torch.inf)  # samples from each place to its closest glimpse
        for step in torch.eye(self.config.glimpses, device=signal.device)[: self.glimpses]:
            near = torch.stack([nearest <= self.size, nearest <= 2 * self.size], 2).float()
            scores = (
                salience.detach()
                + self.location((keys + self.query(state[0])[:, None]).tanh())[..., 0]
                + 10 * near @ self.novelty
            )
            log_policy = scores.log_softmax(1)
            place = self.choose(log_policy, real, signal, step)
            window, start = self.window(signal, length, centres[place[:, 0]])
            features = self.glimpse(window)  # g_t
            expected = self.baseline(torch.cat([state[0].detach(), step.expand(len(signal), -1)], 1))[:, 0]
            chosen = (near[..., 0].gather(1, place)[:, 0], log_policy.gather(1, place)[:, 0])
            steps.append(
                (self.classifier(features), start, *chosen, -(log_policy.exp() * log_policy).sum(1), expected)
            )
            state = self.controller(
                torch.cat([features.detach(), centres[place] / length[:, None]], 1), state
            )
            nearest = torch.minimum(nearest, (centres - centres[place]).abs())
        return Episode(self.classifier(first), *(torch.stack(part, 1) for part in zip(*steps, strict=True)))

    def choose(self, log_policy: Tensor, real: Tensor, signal: Tensor, step: Tensor) -> Tensor:
        """A place [stretches, 1]: drawn in training, the likeliest otherwise."""
        if self.config.policy == "random":
            # In prediction the recording's own first sample stands in for chance, so that answers repeat.
            chance = (signal[:, 0, :1].double() * 1e4 * (1 + step.argmax()) * 0.618).frac().abs()
            return ((torch.rand_like(chance) if self.training else chance) * real.sum(1, keepdim=True)).long()
        gumbel = -torch.empty_like(log_policy).exponential_().log() if self.training else 0
        return (log_policy + gumbel).argmax(1, keepdim=True)

    def loss(self, inputs: Tensors, targets: Tensors, progress: Share) -> Tensor:
        signal, length = self.prepared(inputs)
        episode, label = self.attend(signal, length), targets["label"]

        def nll(logits: Tensor, smoothing: float) -> Tensor:
            labels = label[:, None].expand(-1, logits.shape[1])
            return cross_entropy(logits.mT, labels, label_smoothing=smoothing, ignore_index=-1)

        # The context is kept modest, so that a glimpse of the activity raises p_t and any other dilutes it.
        loss = nll(episode.context[:, None], LABEL_SMOOTHING)
        if self.config.policy == "random" or self.glimpses == 1:
            return loss + nll(episode.seen, SMOOTHING)
        # Glimpses at random keep the background from coming to mean whichever class the policy fails to find.
        anywhere = (torch.rand(AT_RANDOM, len(length), device=length.device) * length).long()
        windows = torch.cat([self.window(signal, length, centre)[0] for centre in anywhere])
        chance = self.classifier(self.glimpse(windows)).unflatten(0, anywhere.shape).transpose(0, 1)
        loss = loss + nll(episode.seen, SMOOTHING / 4) + nll(chance, 0)
        steps = (episode.context[:, None] + episode.seen) / 2  # the logits of p_t
        reward = rewards(episode.context, steps, label.clamp(min=0), episode.revisit, self.config.reward)
        advantage = reward.flip(1).cumsum(1).flip(1) - episode.baseline
        reinforce = -(advantage.detach() * episode.log_probability).mean()
        return (
            loss + reinforce + 0.5 * advantage.square().mean() - self.config.entropy * episode.entropy.mean()
        )

    def predict(self, inputs: Tensors) -> Tensors:
        episode = self.attend(*self.prepared(inputs))
        surest = episode.seen.log_softmax(2).amax(2).argmax(1)
        logits = episode.context + episode.seen[torch.arange(len(surest)), surest]
        answer = logits.argmax(1)[:, None, None].expand(-1, self.glimpses, 1)
        evidence = (episode.seen - episode.seen.mean(2, keepdim=True)).gather(2, answer)[..., 0]
        end = torch.minimum(episode.start + self.size, inputs["length"][:, None])
        return {"logits": logits, "places": torch.stack([episode.start, end], 2), "evidence": evidence}
