"""Back to the champion before this one."""

from prefect import flow

from footfall.registry.client import Registry
from footfall.system import markup
from footfall_flows.flows import artifacts
from footfall_flows.flows.context import flow_context, log


@flow(name="rollback", flow_run_name="roll back {name}")
def rollback_flow(name: str, reason: str = "") -> None:
    """Make the previous champion the champion again. The one that it replaces will not come back by itself.

    Args:
        name: The registered model, named after its dataset and task.
        reason: Why, for the history.
    """
    with flow_context() as workspace:
        from footfall.registry import promotion

        event = promotion.roll_back(Registry(workspace), name, reason)
        log.info(event.reason)
        artifacts.show(f"verdict-{name}", verdict := markup.text(event.reason), verdict)
