"""The one password of a workspace's servers."""

import os
import re
import secrets

from footfall import cluster
from footfall.errors import UsageError
from footfall.files import locked, write_text
from footfall.workspace import Workspace

USER = "footfall"


def password(workspace: Workspace) -> str:
    """A cluster's comes from the environment. Otherwise it is drawn on first use, and again if its file is lost."""
    if cluster.of(workspace):
        if len(secret := os.environ.get("FOOTFALL_PASSWORD", "")) < 12:
            raise UsageError(
                "Set FOOTFALL_PASSWORD to the password of the cluster's servers: 12 characters or more."
            )
        return secret
    file = workspace.state / "password"
    with locked(workspace.lock("password")):
        line = file.read_text(errors="replace").strip() if file.exists() else ""
        if not re.fullmatch(f"{USER}:[ -~]{{12,}}", line):
            line = f"{USER}:{secrets.token_urlsafe(18)}"
            write_text(file, f"{line}\n", mode=0o600)
    return line.removeprefix(f"{USER}:")
