"""Links that sign a browser in to both UIs.

A link holds a token that soon expires, so that no password reaches a terminal's log or a browser's history. Its page
trades the token for the password, and leaves that where each UI looks: Prefect's in local storage, and MLflow's in the
browser's own memory of HTTP sign-ins. Both are kept apart by port, which a cookie would not be.
"""

import hashlib
import json
import secrets
import time
from pathlib import Path

from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from footfall.config.backends import USER, backend_of
from footfall.config.links import Links
from footfall.config.workspace import Workspace
from footfall.system.files import write_text

PATH = "/sign-in"
MINUTES = 30
HOME_PAGES = {"prefect": "/deployments", "mlflow": "/#/experiments?workflowType=machine_learning"}
PAGE = """<!doctype html><title>Footfall</title><link rel="icon" href="data:,"><p id="note">Signing in...</p><script>
const {server, other, home} = SETTINGS;
const [token, origin] = location.hash.slice(1).split("/");
(async () => {
  const answer = await fetch(location.pathname, {method: "POST", body: token});
  if (!answer.ok) return note.textContent = "This link has expired. Run `footfall login` for a new one.";
  const {user, password} = await answer.json();
  if (server === "prefect") localStorage.setItem("prefect-password", btoa(`${user}:${password}`));
  else await new Promise(done => {
    const request = new XMLHttpRequest();
    request.open("GET", "/version", true, user, password);
    request.onloadend = done;
    request.send();
  });
  location.replace(origin ? other + home[origin] : `${other}${location.pathname}#${token}/${server}`);
})();
</script>"""


def links(workspace: Workspace) -> Links:
    """Either link signs in to both UIs, and ends on its own."""
    for old in filter(_expired, workspace.state.glob("sign-in/[!.]*")):
        old.unlink(missing_ok=True)
    write_text(_file(workspace, (token := secrets.token_urlsafe(16)).encode()), "")
    servers = backend_of(workspace).links()
    return Links(prefect=f"{servers.prefect}{PATH}#{token}", mlflow=f"{servers.mlflow}{PATH}#{token}")


def with_page(app: ASGIApp, workspace: Workspace, server: str) -> ASGIApp:
    other = getattr(backend_of(workspace).links(), "mlflow" if server == "prefect" else "prefect")
    page = PAGE.replace("SETTINGS", json.dumps({"server": server, "other": other, "home": HOME_PAGES}))

    async def respond(request: Request) -> Response:
        if request.method != "POST":
            return HTMLResponse(page)
        if (
            not request.headers.get("content-length", "").isdigit()
            or len(request.headers["content-length"]) > 2
        ):
            return Response(status_code=403)
        if _expired(_file(workspace, await request.body())):
            return Response(status_code=403)
        return JSONResponse({"user": USER, "password": backend_of(workspace).password()})

    async def route(scope: Scope, receive: Receive, send: Send) -> None:
        wanted = scope["type"] == "http" and scope["path"] == PATH
        await (await respond(Request(scope, receive)) if wanted else app)(scope, receive, send)

    return route


def _file(workspace: Workspace, token: bytes) -> Path:
    return workspace.state / "sign-in" / hashlib.sha256(token).hexdigest()


def _expired(file: Path) -> bool:
    return not file.exists() or time.time() - file.stat().st_mtime > 60 * MINUTES
