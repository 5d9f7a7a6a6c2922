"""MLflow's model registry over its REST API. Importing mlflow takes longer than a whole quiet night."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

import httpx

from footfall.errors import FootfallError, UsageError
from footfall.jobs import Fingerprint
from footfall.records import Record
from footfall.workspace import Workspace

ALIAS = "champion"


class Provenance(Record):
    """What a version's tags say of it."""

    model: str
    dataset: str
    job: str
    fingerprint: Fingerprint
    address: str  # of its data, in DVC
    metric: str  # the one that decides
    metrics: dict[str, float | None]
    baseline: dict[str, float | None]

    def tags(self) -> dict[str, str]:
        shown = {"model": self.model, "job": self.job, "fingerprint": str(self.fingerprint)}
        return shown | {"provenance": self.model_dump_json()}


class Registered(Record):
    name: str
    version: int
    run: str
    provenance: Provenance | None  # None for a version that something else registered


class Registry:
    def __init__(self, url: str, workspace: Workspace) -> None:
        self.url, self.workspace = url, workspace
        secure = url.startswith("https")  # Loading certificates costs more than a call does.
        self._http = httpx.Client(
            base_url=f"{url}/api/2.0/mlflow/", timeout=120, trust_env=False, verify=secure
        )

    def call(self, method: str, path: str, **fields: Any) -> dict[str, Any]:
        """What does not exist, or exists already, comes back as an empty answer."""
        try:
            response = self._http.request(method, path, **{"params" if method == "GET" else "json": fields})  # type: ignore[arg-type]
            answer: dict[str, Any] = response.json()
        except (httpx.HTTPError, json.JSONDecodeError) as error:
            raise FootfallError(f"MLflow at {self.url} did not answer ({error!r}). Try again.") from error
        absent = answer.get("error_code") == "RESOURCE_DOES_NOT_EXIST" and method == "GET"
        if absent or answer.get("error_code") == "RESOURCE_ALREADY_EXISTS":
            return {}
        if response.is_error:
            raise FootfallError(f"MLflow refused {path}: {answer.get('message', '')[:300]}")
        return answer

    def _search(self, what: str, **fields: Any) -> Iterator[dict[str, Any]]:
        while True:
            page = self.call("GET", f"{what}/search", max_results=1000, **fields)
            yield from page.get(what.replace("-", "_"), [])
            if not page.get("next_page_token"):
                return
            fields["page_token"] = page["next_page_token"]

    def names(self) -> list[str]:
        return sorted(model["name"] for model in self._search("registered-models"))

    def require(self, name: str) -> None:
        if name not in (known := self.names()):
            have = f"Choose from {', '.join(known)}" if known else "Train one with `footfall run`"
            raise UsageError(f"There is no registered model {name!r}. {have}.")

    def state(self, name: str) -> tuple[int | None, dict[str, str]]:
        """The champion's version, and the registered model's tags."""
        model = self.call("GET", "registered-models/get", name=name).get("registered_model", {})
        champion = next((int(a["version"]) for a in model.get("aliases", []) if a["alias"] == ALIAS), None)
        return champion, _tags(model)

    def champion(self, name: str) -> int | None:
        return self.state(name)[0]

    def has(self, name: str, version: int) -> bool:
        return bool(self.call("GET", "model-versions/get", name=name, version=version))

    def version(self, name: str, version: int) -> Registered:
        found = self.call("GET", "model-versions/get", name=name, version=version)
        if not found:
            raise UsageError(f"{name} has no version {version}. See `footfall history {name}`.")
        return _registered(found["model_version"])

    def tagged(self, name: str, tag: str, value: str) -> list[Registered]:
        """Newest first. All three arguments are names or hashes that need no quoting."""
        found = self._search("model-versions", filter=f"name = '{name}' AND tags.{tag} = '{value}'")
        return sorted(map(_registered, found), key=lambda registered: -registered.version)

    def register(self, name: str, source: str, run: str, provenance: Provenance) -> Registered:
        """The version and its tags appear together, or not at all."""
        self.call("POST", "registered-models/create", name=name)
        tags = [{"key": key, "value": value} for key, value in provenance.tags().items()]
        created = self.call("POST", "model-versions/create", name=name, source=source, run_id=run, tags=tags)
        return _registered(created["model_version"])


def _tags(entity: Mapping[str, Any]) -> dict[str, str]:
    return {tag["key"]: tag.get("value", "") for tag in entity.get("tags", [])}


def _registered(found: Mapping[str, Any]) -> Registered:
    told = _tags(found).get("provenance")
    return Registered(
        name=found["name"],
        version=found["version"],
        run=found.get("run_id", ""),
        provenance=Provenance.model_validate_json(told) if told else None,
    )
