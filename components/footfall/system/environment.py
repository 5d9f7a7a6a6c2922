"""Settings that our libraries read when they are imported, so that these must be made first."""

import gc
import os

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DVC_NO_ANALYTICS": "1",
    "GX_ANALYTICS_ENABLED": "false",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "MLFLOW_MODEL_CATALOG_URI": "",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}


def prepare() -> None:
    """For Footfall's own processes. A program that uses the client keeps its environment as it is."""
    os.environ.update(NO_TELEMETRY)
    gc.set_threshold(50_000)  # Importing these libraries makes millions of objects, and no garbage.
    # torch's threads spin while they wait. When anything else wants a core, that slows training tenfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
