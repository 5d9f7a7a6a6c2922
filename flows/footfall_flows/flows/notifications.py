"""Telling people of failures, promotions and files in quarantine, through apprise."""

import logging
import os

from footfall.data.store.wording import describe_quarantine
from footfall.pipeline.nights import Night

VARIABLE = "FOOTFALL_NOTIFY"  # These addresses hold secrets, so they stay out of params.yaml and the logs.
log = logging.getLogger("footfall")


def send(night: Night) -> None:
    news = [
        f"{j.model} on {j.dataset}: {j.reason}" for j in night.jobs if j.decision in ("failed", "promoted")
    ]
    news += [problem for problem in night.problems.values() if not any(problem in line for line in news)]
    news += describe_quarantine(night.newly_quarantined())
    if not news or not (addresses := os.environ.get(VARIABLE, "").split()):
        return
    import apprise

    kind = "failure" if night.failed() else "warning" if night.newly_quarantined() else "success"
    for number, address in enumerate(addresses, 1):
        sent = apprise.Apprise(address).notify(
            title=f"Footfall: {night.headline()}",
            body="\n\n".join(news),
            body_format=apprise.NotifyFormat.TEXT,
            notify_type=apprise.NotifyType(kind),
        )
        if not sent:
            log.warning("Address %d of %s could not be notified.", number, VARIABLE)
