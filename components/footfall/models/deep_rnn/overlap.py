"""Overlap coherence: train on short clips that overlap, and ask them to agree where they do."""

import torch
from torch import Tensor


def neighbouring_clips(sequences: Tensor, length: int, overlap: float) -> tuple[Tensor, int]:
    """Cut each of [batch, time, ...] at random, and keep two clips that follow each other.

    Returns [2 batch, length, ...], the earlier clips first, and how many frames a pair shares. One pair a step
    estimates the sum over all clips, and memory follows the clip's length and not the video's.
    """
    batch, time = sequences.shape[:2]
    length = min(length, time)
    shift = min(length - round(overlap * length), time - length)
    start = torch.randint(time - length - shift + 1, (batch, 1), device=sequences.device)
    frames = torch.cat([start, start + shift]) + torch.arange(length, device=sequences.device)
    return sequences[torch.arange(batch, device=frames.device).repeat(2)[:, None], frames], length - shift


def incoherence(outputs: Tensor, shared: int) -> Tensor:
    """L_d: the mean squared difference of a pair's outputs [2 batch, length, ...] on the frames that they share."""
    earlier, later = outputs.chunk(2)
    return (earlier[:, outputs.shape[1] - shared :] - later[:, :shared]).square().sum() / max(
        1, later[:, :shared].numel()
    )
