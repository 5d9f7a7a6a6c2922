"""The step `evaluate`: score a candidate on the holdout beside the baseline, and write its card."""

from footfall.config.workspace import Workspace
from footfall.pipeline.candidates import Candidate, Evaluation
from footfall.pipeline.job_data import selected
from footfall.pipeline.jobs import JobRequest
from footfall.registry import cards, packaging
from footfall.registry.provenance import Provenance
from footfall.registry.runs import Run
from footfall.registry.stored import StoredModel
from footfall.tasks.base import Scores
from footfall.training import devices, evaluation


def evaluate(workspace: Workspace, request: JobRequest, run: Run, candidate: Candidate) -> Evaluation:
    job, wanted = request.job, request.job.config().device
    data = selected(workspace, request).sample
    with devices.claim_gpus(wanted):
        model = StoredModel.load(candidate.folder).to(device := devices.choose(wanted))
        task, predict = model.task, model.network.infer
        examples = task.examples(data, model.unseen(data.groups) or data.names("test"))
        baseline_name, baseline_predict = task.baseline(data)
        scores, baseline = (evaluation.evaluate(task, examples, each) for each in (predict, baseline_predict))
        with evaluation.seeded(device, 0):
            figures = task.plots(examples, predict)

    tables = (
        cards.scores_table(scores, baseline, baseline_name),
        cards.slices_table([task.metric], scores, baseline),
    )
    results, by_row = "\n\n".join(tables), list(Scores(scores.table, scores.slices).means())
    run.log(metrics=scores.means() | {f"baseline_{key}": value for key, value in baseline.means().items()})
    run.log_text(
        "card.md", cards.card(model, request.data, request.fingerprint(), candidate.summary, results)
    )
    run.log_text("slices.md", cards.slices_table(by_row, scores, baseline, None))
    provenance = Provenance(
        model=job.model,
        dataset=job.dataset,
        job=job.key(),
        fingerprint=request.fingerprint(),
        address=request.data.address,
        recipe=candidate.recipe,
        metric=task.metric,
        metrics=packaging.finite(scores.means()),
        baseline=packaging.finite(baseline.means()),
    )
    return Evaluation(
        provenance, results, {title: run.log_figure(title, figure) for title, figure in figures.items()}
    )
