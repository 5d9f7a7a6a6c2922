"""The picture of a dataset's newest data."""

from dataclasses import replace
from pathlib import Path

from footfall.config.workspace import Workspace
from footfall.data import plots
from footfall.data.store import snapshots
from footfall.data.store.versions import Version
from footfall.system.files import replacing

DRAWN = 0.03  # of the rows that a job holds in memory
RUN = 5  # segments of a recording that are drawn together


def draw(workspace: Workspace, version: Version) -> Path | None:
    """Some of the newest part, in which recordings and labels take turns."""
    snapshot = snapshots.open_version(workspace, version.dataset, version.address)
    if not snapshot.manifest.parts:
        return None
    newest = replace(
        snapshot, manifest=snapshot.manifest.model_copy(update={"parts": snapshot.manifest.parts[-1:]})
    )
    own = newest.segments
    own = own.loc[(own.groupby("recording").cumcount() // RUN).sort_values(kind="stable").index]
    own = own.loc[own.groupby("labels").cumcount().sort_values(kind="stable").index]
    shown = own[own["rows"].cumsum() - own["rows"] < DRAWN * snapshot.kind.sample_rows]
    figure = plots.overview(newest.load(shown), f"{version.dataset}: some of its newest data")
    with replacing(workspace.picture(version.dataset)) as file:
        figure.savefig(file, format="png", dpi=100)
    return workspace.picture(version.dataset)
