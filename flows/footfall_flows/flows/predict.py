"""Raw files in, answers out."""

from prefect import flow

from footfall import markup
from footfall.jobs import assignments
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
    with flow_context() as registry:
        from footfall.pipeline import predictions

        source, target = (registry.workspace.path(given) for given in (path, out))
        picture = target.with_suffix(".png") if plot else None
        found = predictions.predict(
            registry,
            f"{name}@{version}",
            [source],
            target,
            options=assignments(options),
            settings=assignments(settings),
            plot=picture,
            overwrite=overwrite,
        )
        log.info(wrote := f"v{found.version} of {name} wrote {found.rows:,} rows to {out}.")
        page = "\n\n".join(map(markup.text, [wrote, *found.notes]))
        artifacts.show(
            f"answers-{name}", markup.text(wrote), page, {"answers": picture.read_bytes()} if picture else {}
        )
