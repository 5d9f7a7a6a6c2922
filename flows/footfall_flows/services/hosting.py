"""The three things that run until they are stopped: `up`, `worker` and `serve`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from urllib.parse import urlsplit

from footfall.config.backends import backend_of
from footfall.config.links import LOOPBACK, Ports
from footfall.config.workspace import Workspace
from footfall.registry.client import Registry
from footfall.system import locks
from footfall.system.errors import FootfallError
from footfall_flows.services import environment, servers
from footfall_flows.services.background import Service
from footfall_flows.services.managed_process import ManagedProcess

SCORING_PORT = 8000


@contextmanager
def _starting() -> Iterator[Service]:
    """What has been started is stopped again if the rest fails."""
    service = Service()
    try:
        yield service
    except BaseException:
        service.close()
        raise


def up(workspace: Workspace, ports: Mapping[str, int]) -> Service:
    """Both servers, the deployments and the schedule."""
    backend = backend_of(workspace)
    with _starting() as service:
        try:
            service.enter_context(locks.locked(workspace.lock("up"), wait=False))
        except BlockingIOError:
            raise FootfallError(f"This workspace is already up, at {backend.links().prefect}.") from None
        if backend.cluster and backend.bucket:
            usual = {"prefect": 4200, "mlflow": 5000}
            ports = {name: urlsplit(link).port or usual[name] for name, link in backend.links()} | dict(ports)
            # A wrong address or key is said here, and not in a server's log.
            with locks.connected(backend.cluster.database), backend.bucket.open() as bucket:
                bucket.makedirs(backend.bucket.url, exist_ok=True)
        service.enter_context(servers.ensure_servers(workspace, ports))
        servers.wait(workspace)
        command = ["footfall_flows.deployments.runner"]
        _keep(
            service, ManagedProcess(workspace, "deployments", command, env=environment.for_process(workspace))
        )
        known = Ports.of(workspace).model_dump()  # Clients know these now, so a restart must keep them.
        service.repeat(lambda: servers.start(workspace, known), seconds=1)
        service.url = backend.links().prefect
    return service


def worker(workspace: Workspace, pool: str, queue: str, limit: int | None) -> Service:
    env = environment.for_process(workspace)
    if queue == "gpu":
        import torch

        from footfall.training import devices

        devices.choose("cuda")
        limit = limit or torch.cuda.device_count()
    else:
        env["CUDA_VISIBLE_DEVICES"] = ""
    servers.wait(workspace)
    with _starting() as service:
        command = ["footfall_flows.deployments.workers", pool, queue, str(limit or 1)]
        _keep(service, ManagedProcess(workspace, f"worker-{queue}", command, env=env))
    return service


def serve(registry: Registry, reference: str, port: int | None) -> Service:
    import uvicorn

    from footfall.serving import app, champion
    from footfall_flows.services.guard import guarded

    with _starting() as service:
        option = None if port is None else "--port"
        listener = service.enter_context(
            servers.listen(LOOPBACK, SCORING_PORT if port is None else port, option)
        )
        follower = champion.ChampionFollower(registry, reference)
        server = uvicorn.Server(
            uvicorn.Config(
                guarded(app.app(follower)), log_config=None, access_log=False, timeout_keep_alive=75
            )
        )
        service.url = f"http://{LOOPBACK}:{listener.getsockname()[1]}/invocations"
        service.start_thread(
            lambda: server.run([listener]), stop=lambda: setattr(server, "should_exit", True)
        )
        service.repeat(follower.refresh, champion.POLL_SECONDS)
    return service


def _keep(service: Service, process: ManagedProcess) -> None:
    service.callback(process.stop)
    service.repeat(process.restart_if_dead, seconds=1)
