"""The morning report."""

from contextlib import suppress

from footfall.data.store import wording
from footfall.pipeline.nights import DataNews, Night
from footfall.pipeline.outcomes import Outcome
from footfall.registry.client import Registry
from footfall.system import markup
from footfall.system.durations import format_duration
from footfall.system.errors import FootfallError

ORDER = ("failed", "promoted", "rejected", "unchanged")  # what needs the reader comes first
LARGE, NOTICEABLE = 0.3, 0.1  # Kolmogorov-Smirnov distances


def paragraphs(message: str) -> str:
    return "  \n".join(markup.text(line) for line in message.splitlines())


def job_section(job: Outcome, link: str = "") -> str:
    parts = [
        f"## {markup.text(job.model)} on {markup.text(job.dataset)}: {job.decision}",
        paragraphs(job.reason),
    ]
    if job.changes:
        parts.append(markup.text(" ".join(job.changes)))
    if job.drift:
        rows = [
            (d.feature, d.before, d.after, f"{d.distance:.2f}, {_size(d.distance)}")
            for d in sorted(job.drift, key=lambda drifted: -drifted.distance)
        ]
        parts.append(markup.table(("Drift", "champion's median", "new data's median", "distance"), rows))
    if link:
        parts.append(f"[Open v{job.version} in MLflow]({link})")
    return "\n\n".join(parts)


def _data_section(dataset: str, news: DataNews) -> str:
    still = [each.file for each in news.quarantined if each not in news.newly_quarantined]
    lines = [
        *wording.describe_quarantine(news.newly_quarantined),
        *wording.describe_changes(news.changes),
        *news.notes,
    ]
    lines += [f"Still in quarantine: {wording.some_of(still[::-1])}."] * bool(still)
    return "\n\n".join(
        [f"## The data of {markup.text(dataset)}", "\n".join(f"- {markup.text(line)}" for line in lines)]
    )


def _size(distance: float) -> str:
    return "large" if distance >= LARGE else "noticeable" if distance >= NOTICEABLE else "small"


def morning(night: Night, registry: Registry) -> str:
    jobs = sorted(night.jobs, key=lambda job: ORDER.index(job.decision))
    took = format_duration((night.finished - night.started).total_seconds())
    parts = [
        f"# Morning report, {night.finished.astimezone():%A %d %B %Y}",
        f"**{markup.text(night.headline())}** "
        f"The night began at {night.started.astimezone():%H:%M %Z} and took {took}.",
    ]
    if jobs:
        rows = [(job.model, job.dataset, job.decision, *job.summary()) for job in jobs]
        parts.append(markup.table(("Model", "Dataset", "Decision", "Version", "Holdout", "Baseline"), rows))
    elif not night.problems:
        parts.append("Add a job with `footfall run MODEL --dataset NAME --nightly`.")
    for subject, problem in night.problems.items():
        if problem not in (job.reason for job in jobs):
            parts += [f"## {markup.text(subject)}: failed", paragraphs(problem)]
    parts += [
        _data_section(dataset, news)
        for dataset, news in night.data.items()
        if news.changes or news.quarantined
    ]
    parts += [job_section(job, _link(job, registry)) for job in jobs if job.decision != "unchanged"]
    return "\n\n".join(parts) + "\n"


def _link(job: Outcome, registry: Registry) -> str:
    with suppress(FootfallError, KeyError):  # The report matters more than its links.
        if job.run:
            return registry.backend.links().mlflow_run(
                registry.call("GET", "runs/get", run_id=job.run)["run"]["info"]["experiment_id"], job.run
            )
    return ""
