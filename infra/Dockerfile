# One image for the head and every worker, since they must run the same code.
# From the repository's root: docker build --file infra/Dockerfile --tag footfall .
FROM python:3.11-slim-bookworm

# The tracker's OpenCV needs these. Debian drops superseded versions, so they cannot be pinned.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libgl1 libglib2.0-0 \
    && rm -rf /var/lib/apt/lists/*

COPY pyproject.toml constraints.txt README.md LICENSE /source/
COPY components /source/components
COPY flows /source/flows
# On Linux, PyPI's torch brings its own CUDA libraries. The host needs only a driver.
RUN pip install --no-cache-dir --constraint /source/constraints.txt '/source[cluster]' \
    && useradd --create-home --uid 1000 footfall \
    && install --directory --owner footfall /workspace

USER 1000
ENV FOOTFALL_WORKSPACE=/workspace
WORKDIR /workspace
CMD ["footfall", "worker"]
