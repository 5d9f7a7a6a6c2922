"""Raw files in, answers out."""

from prefect import flow

from footfall.config.jobs import assignments
from footfall.registry.client import Registry
from footfall.system import markup
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import flow_context, log


@flow(name="predict", flow_run_name="ask {name}")
def predict_flow(
    name: str,
    path: str,
    out: str,
    version: str = "champion",
    options: list[str] = [],  # noqa: B006  (Defaults that the form can show.)
    settings: list[str] = [],  # noqa: B006
    plot: bool = False,
    overwrite: bool = False,
) -> None:
    """Ask a model about raw files, and write its answers in the files' own ids, times and units.

    Args:
        name: The registered model, named after its dataset and task.
        path: A file, folder or archive. Paths start from the workspace.
        out: The file to write: .csv, .parquet or .json.
        version: A number, or champion.
        options: How to read the files, where they differ from the dataset's. Each is KEY=VALUE, such as unit=cm.
        settings: What to ask. Each is KEY=VALUE, such as samples=5.
        plot: Draw the answers too.
        overwrite: Replace a file of that name, even if it is not an earlier answer.
    """
    with flow_context() as workspace:
        from footfall.serving import batch

        picture = workspace.path(out).with_suffix(".png") if plot else None
        _, prediction = batch.predict(
            Registry(workspace),
            f"{name}@{version}",
            [workspace.path(path)],
            workspace.path(out),
            options=assignments(options),
            settings=assignments(settings),
            plot=picture,
            overwrite=overwrite,
        )
        log.info(wrote := f"v{prediction.version} of {name} wrote {prediction.rows:,} rows to {out}.")
        page = "\n\n".join(map(markup.text, [wrote, *prediction.notes]))
        artifacts.show(
            f"answers-{name}", markup.text(wrote), page, {"answers": picture.read_bytes()} if picture else {}
        )
