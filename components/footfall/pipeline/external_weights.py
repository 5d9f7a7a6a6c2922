"""In place of the step `train`: a candidate from weights that were trained elsewhere."""

from pathlib import Path

import pandas as pd
import torch
from safetensors.torch import load_file

from footfall.config import params
from footfall.config.workspace import Workspace
from footfall.data.splits import SPLITS
from footfall.data.store import ingestion, snapshots
from footfall.pipeline import training
from footfall.pipeline.candidates import Candidate
from footfall.pipeline.jobs import JobRequest
from footfall.registry.runs import Run
from footfall.system.errors import UsageError
from footfall.tasks.base import Tensors


def load(workspace: Workspace, request: JobRequest, run: Run) -> Candidate:
    assert request.weights
    file, trained_on = request.weights.file, request.weights.trained_on
    trainer = training.prepare(workspace, request, {})
    groups = (_groups(workspace, request.job.dataset, request.data.address, answer) for answer in trained_on)
    seen = training.seen_in(pd.concat(groups))
    try:
        trainer.network.load_state_dict(_read(file))
    except (RuntimeError, TypeError) as error:
        cause = " ".join(str(error).split())[:600]
        raise UsageError(
            f"{file.name} does not fit {request.job.model} with these settings. {cause}"
        ) from None
    training.log_settings(run, request, trainer, weights=file.name, trained_on=", ".join(trained_on))
    summary = f"The weights come from {file.name}. They were trained elsewhere, on: {', '.join(trained_on)}."
    return Candidate(training.save(workspace, request, trainer, seen), None, summary)


def _read(file: Path) -> Tensors:
    try:
        if file.suffix.lower() == ".safetensors":
            return load_file(file)
        weights: Tensors = torch.load(file, map_location="cpu", weights_only=True)
    except Exception:
        raise UsageError(
            f"{file.name} is neither a .safetensors file nor a state_dict that torch.save wrote."
        ) from None
    return weights


def _groups(workspace: Workspace, dataset: str, address: str, answer: str) -> pd.DataFrame:
    """The groups that one answer to `--trained-on` stands for."""
    splits = {"none": [], "train": ["train", "validation"], "all": SPLITS}
    if answer not in splits:
        if answer not in params.load(workspace).datasets:
            raise UsageError(f"--trained-on takes none, train, all or the name of a dataset, not {answer!r}.")
        dataset, address = answer, ingestion.update(workspace, answer).address
    snapshot = snapshots.open_version(workspace, dataset, address)
    whole = snapshot.manifest.rows <= snapshot.kind.sample_rows
    own = pd.concat(data.groups for data in ([snapshot.load()] if whole else snapshot.chunks()))
    return own[own["split"].isin(splits.get(answer, SPLITS))]
