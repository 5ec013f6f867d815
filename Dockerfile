# One image for Airflow's components and for the `pressgauge` command.
FROM python:3.14-trixie AS build
RUN pip install --no-cache-dir uv
ENV UV_PROJECT_ENVIRONMENT=/app/venv UV_LINK_MODE=copy
WORKDIR /source
# The dependencies have their own layer, so that a code change does not reinstall them.
COPY pyproject.toml ./
RUN --mount=type=cache,target=/root/.cache/uv uv sync --no-dev --all-extras --no-install-project
COPY . .
RUN --mount=type=cache,target=/root/.cache/uv uv sync --no-dev --all-extras --no-editable --reinstall-package pressgauge

FROM python:3.14-slim-trixie
RUN apt-get update && apt-get install --yes --no-install-recommends curl libgomp1 && rm -rf /var/lib/apt/lists/*
COPY --from=build /app/venv /app/venv
COPY --chmod=755 docker/enter.sh docker/make_secrets.py docker/set_up.py /app/docker/
# Commands run as the workspace directory's owner, who may have any uid: see enter.sh.
RUN chmod 755 /app/docker && install --directory --mode=1777 /airflow
ENV PATH=/app/venv/bin:$PATH \
    USER=pressgauge \
    HOME=/cache \
    NUMBA_CACHE_DIR=/cache/numba \
    AIRFLOW_HOME=/airflow \
    PRESSGAUGE_SECRETS=/secrets/pressgauge
WORKDIR /workspace
ENTRYPOINT ["/app/docker/enter.sh"]
