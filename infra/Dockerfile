# Build from the repository's root; docs/deployment.md has the commands.
FROM python:3.14-slim-bookworm AS base
RUN useradd --create-home --uid 1000 aste
WORKDIR /home/aste
ENV PIP_NO_CACHE_DIR=1 \
    PYTHONUNBUFFERED=1 \
    DO_NOT_TRACK=1 \
    MLFLOW_DISABLE_TELEMETRY=true

FROM base AS mlflow
RUN pip install "mlflow==3.19.*" "boto3==1.*" "psycopg[binary]==3.*"
USER 1000:1000

# pycld2 has no wheel for this Python, and the slim image has no compiler.
FROM python:3.14-bookworm AS wheels
RUN pip wheel --no-cache-dir --wheel-dir /wheels pycld2==0.42

FROM base AS aste
# KubeRay starts Ray with bash, which the base has, and some of its probes call wget.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends wget \
    && rm -rf /var/lib/apt/lists/*
# The index decides between CPU and CUDA. A CUDA wheel brings every library but the driver's,
# which the node mounts, on some clouds under /usr/local/nvidia.
ARG TORCH_INDEX=https://download.pytorch.org/whl/cpu
RUN pip install torch==2.16.0 --index-url "$TORCH_INDEX"
ENV LD_LIBRARY_PATH=/usr/local/nvidia/lib64
# Ray's `default` extra holds the job server. The versions are those of the manifests.
RUN --mount=target=/source --mount=from=wheels,source=/wheels,target=/wheels \
    pip install /wheels/*.whl /source "ray[default]==2.61.*" "mlflow==3.19.*"
COPY pipelines pipelines
COPY tune_spaces tune_spaces
# With statistics off, Ray still asks cloud metadata addresses who hosts it, unless it finds this
# file at home, and still reports that they are off, unless it has no address to report to.
RUN echo '{}' > ray_bootstrap_config.yaml
ENV RAY_USAGE_STATS_ENABLED=0 \
    RAY_USAGE_STATS_REPORT_URL="" \
    HF_HUB_DISABLE_TELEMETRY=1 \
    ORT_DISABLE_TELEMETRY=1
USER 1000:1000
CMD ["aste", "--help"]
