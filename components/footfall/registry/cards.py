"""The model card."""

from footfall.data import public
from footfall.data.store.versions import Version
from footfall.registry.provenance import Fingerprint
from footfall.registry.stored import StoredModel
from footfall.system import markup
from footfall.tasks.base import Scores

MAX_SLICES = 60


def scores_table(scores: Scores, baseline: Scores, baseline_name: str) -> str:
    trivial = baseline.means()
    rows = [(name, value, trivial.get(name, "")) for name, value in scores.means().items()]
    return markup.table(("Holdout", "this model", baseline_name), rows)


def slices_table(metrics: list[str], scores: Scores, baseline: Scores, most: int | None = MAX_SLICES) -> str:
    """The baseline is shown for the first of `metrics`."""
    trivial, slices, rows = baseline.by_slice(), list(scores.by_slice().items()), []
    for name, part in slices[:most]:
        rows.append(
            (name, len(part.table), trivial[name].table[metrics[0]].mean(), *part.table[metrics].mean())
        )
    rest = f"\n\nslices.md has all {len(slices)} slices." if len(rows) < len(slices) else ""
    return markup.table(("Slice", "examples", f"baseline's {metrics[0]}", *metrics), rows) + rest


def card(model: StoredModel, data: Version, fingerprint: Fingerprint, training: str, results: str) -> str:
    config, task, known = model.network.config, model.task, public.find(data.dataset)
    weights = sum(parameter.numel() for parameter in model.network.parameters())
    terms = f" {markup.text(known.citation)} {markup.text(known.terms)}" if known else ""
    question = ", ".join(f"{key} {value}" for key, value in task.summary().items() if value is not None)
    settings = ", ".join(f"{key} {value}" for key, value in config.model_dump(exclude_none=True).items())
    return f"""# {config.name} on {markup.text(data.dataset)}

**Question.** {task.name}: {markup.text(question)}.

**Data.** Version `{data.hash}`: {data.rows:,} rows of {data.kind} in {data.groups} groups. \
The model and its ancestors learned from {len(model.seen["groups"])} groups. \
The scores below leave those out, if any holdout group is left.{terms}

**Training.** {weights:,} weights; code `{fingerprint.code}`. {training}

**Settings.** {markup.text(settings)}.

{results}

The holdout comes from the same sources as the training data. It says nothing of other places or sensors.
"""
