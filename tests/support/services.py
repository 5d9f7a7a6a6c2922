"""A real PostgreSQL and a real S3 server, on loopback."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import httpx
import pytest

from support.commands import eventually


def free_ports(count):
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def program(name, *folders):
    if not (found := shutil.which(name, path=os.pathsep.join([*map(str, folders), os.environ["PATH"]]))):
        pytest.skip(f"{name} is not installed; .ci/run shows how")
    return found


@contextmanager
def running(*command, **options):
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        process.send_signal(3)  # Both servers stop at once on SIGQUIT.
        process.wait(30)


@contextmanager
def postgresql():
    """Its address, and the environment that holds its password."""
    folders = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    initdb, postgres, ready = (program(name, *folders) for name in ("initdb", "postgres", "pg_isready"))
    user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
    (port,), password = free_ports(1), secrets.token_hex(12)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
        account = ["--username=footfall", "--pwfile=password", "--auth=scram-sha-256", "--encoding=UTF8"]
        subprocess.run(
            [initdb, "--no-sync", *account, "data"], cwd=folder, user=user, check=True, capture_output=True
        )
        with running(
            postgres, "-D", "data", "-F", "-h", "127.0.0.1", "-p", str(port), "-k", "", cwd=folder, user=user
        ):
            eventually(
                lambda: subprocess.run([ready, "-q", "-h", "127.0.0.1", "-p", str(port)]).returncode == 0
            )
            yield f"postgresql://footfall@127.0.0.1:{port}/postgres", {"PGPASSWORD": password}


@contextmanager
def s3():
    """Its address, and the environment that holds its keys."""
    weed = program("weed", Path(__file__).parents[2] / ".ci/tools/bin")
    key, secret = secrets.token_hex(8), secrets.token_hex(16)
    names = [f"{part}.port{grpc}" for part in ("master", "volume", "filer", "s3") for grpc in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    keys = {"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": secret}
    address = f"http://127.0.0.1:{ports['s3.port']}"

    def answers():
        with suppress(httpx.HTTPError):
            well, refused = (httpx.get(address + path, trust_env=False) for path in ("/healthz", "/"))
            return well.is_success and refused.status_code == 403

    with tempfile.TemporaryDirectory() as folder:
        options = [
            "-ip=127.0.0.1",
            "-ip.bind=127.0.0.1",
            "-dir=.",
            "-s3",
            "-volume.max=100",
        ]
        options += ["-master.volumeSizeLimitMB=64", "-master.telemetry=false", "-s3.port.iceberg=0"]
        options += [f"-{name}={port}" for name, port in ports.items()]
        with running(weed, "server", *options, cwd=folder, env=os.environ | keys):
            eventually(answers)
            yield address, keys | {"AWS_EC2_METADATA_DISABLED": "true"}
