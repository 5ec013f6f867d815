# Pressgauge with Elasticsearch, Kibana and as many Airflow workers as you like. See docs/docker.md.
#
#   docker compose up -d                            build, generate the passwords, set up and start
#   docker compose run --rm logins                  show the passwords
#   docker compose run --rm pressgauge source list  run any command

name: pressgauge

x-server: &server
  restart: unless-stopped
  security_opt: [no-new-privileges:true]
  logging: {driver: local}  # rotates logs, unlike the default driver
  depends_on:
    secrets: {condition: service_completed_successfully}

x-healthcheck-timing: &healthcheck-timing {interval: 10s, timeout: 10s, retries: 6, start_period: 5m}

# Only `secrets` builds the image, so that it is built once.
x-image: &image
  image: pressgauge:local
  pull_policy: never
  init: true
  security_opt: [no-new-privileges:true]

x-environment: &environment
  PRESSGAUGE_BACKFILL_TASKS: ${PRESSGAUGE_BACKFILL_TASKS:-}
  PRESSGAUGE_PEOPLE_FILE: /people/people.json
  PRESSGAUGE_SITE_HEADERS: ${PRESSGAUGE_SITE_HEADERS:-}
  AIRFLOW__CORE__AUTH_MANAGER: pressgauge.servers.airflow_auth.AuthManager
  AIRFLOW__CORE__EXECUTOR: CeleryExecutor
  AIRFLOW__CORE__LOAD_EXAMPLES: "false"
  AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION: "false"
  AIRFLOW__CORE__SIMPLE_AUTH_MANAGER_USERS: admin:admin
  AIRFLOW__CORE__EXECUTION_API_SERVER_URL: http://airflow:8080/execution/
  AIRFLOW__API__BASE_URL: http://localhost:${AIRFLOW_PORT:-8080}
  AIRFLOW__CELERY__WORKER_CONCURRENCY: ${TASKS_PER_WORKER:-2}
  AIRFLOW__CELERY__OPERATION_TIMEOUT: "30"  # the default of one second is short for a busy host
  AIRFLOW__DAG_PROCESSOR__MIN_FILE_PROCESS_INTERVAL: "300"
  AIRFLOW__SCHEDULER__ENABLE_HEALTH_CHECK: "true"
  AIRFLOW__WORKERS__EXECUTION_API_TIMEOUT: "30"  # the first response of a new API server is slow
  AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL: "1"  # otherwise one short task in six idles for five seconds

x-workspace: &workspace ${PRESSGAUGE_FOLDER:-./docker/workspace}:/workspace

x-airflow: &airflow
  <<: [*image, *server]
  environment: *environment
  volumes: [secrets:/secrets/pressgauge:ro, cache:/cache, airflow-logs:/airflow/logs]
  depends_on:
    setup: {condition: service_completed_successfully}
    redis: {condition: service_healthy}

services:
  secrets:
    <<: *image
    build: .
    pull_policy: build
    entrypoint: [python, /app/docker/make_secrets.py]  # runs as root, to set each file's owner
    command: [/secrets, /workspace, /cache, /airflow/logs, /people]
    environment:
      POSTGRES_ADDRESS: postgres:5432
      REDIS_ADDRESS: redis:6379
      ELASTICSEARCH_ADDRESS: elasticsearch:9200
      KIBANA_ADDRESS: kibana:5601
      AIRFLOW_ADDRESS: airflow:8080
    network_mode: none
    volumes:
      - server-secrets:/secrets/servers
      - secrets:/secrets/pressgauge
      - people:/people
      - *workspace
      - cache:/cache
      - airflow-logs:/airflow/logs

  postgres:
    <<: *server
    image: postgres:18
    command: >-
      postgres -c max_connections=300 -c shared_buffers=512MB -c work_mem=32MB -c maintenance_work_mem=256MB
      -c max_wal_size=4GB -c default_toast_compression=lz4 -c random_page_cost=1.1 -c jit=off
    environment:
      POSTGRES_USER: pressgauge
      POSTGRES_PASSWORD_FILE: /secrets/servers/postgres.password
      POSTGRES_INITDB_ARGS: --encoding=UTF8 --locale=C --locale-provider=builtin --builtin-locale=C.UTF-8
    configs: [{source: databases, target: /docker-entrypoint-initdb.d/databases.sql}]
    shm_size: 1gb
    volumes: [server-secrets:/secrets/servers:ro, postgres:/var/lib/postgresql]
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD, pg_isready, --host=127.0.0.1, --username=pressgauge]  # TCP listens only once the databases exist

  redis:
    <<: *server
    image: redis:8
    # The configuration is read as root and passed on stdin, so the password is not in the process list.
    command: [sh, -c, exec docker-entrypoint.sh redis-server - < /secrets/servers/redis.conf]
    volumes: [server-secrets:/secrets/servers:ro, redis:/data]
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD-SHELL, REDISCLI_AUTH=$$(cat /secrets/servers/redis.password) redis-cli ping | grep -q PONG]

  elasticsearch:
    <<: *server
    image: docker.elastic.co/elasticsearch/elasticsearch:9.5.7
    environment:
      discovery.type: single-node
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"  # its traffic never leaves this host
      xpack.ml.enabled: "false"
      ELASTIC_PASSWORD_FILE: /secrets/servers/elastic.password
      ES_JAVA_OPTS: -Xms${ELASTICSEARCH_HEAP:-1g} -Xmx${ELASTICSEARCH_HEAP:-1g}
    ports: ["127.0.0.1:${ELASTICSEARCH_PORT:-9200}:9200"]
    volumes: [server-secrets:/secrets/servers:ro, elasticsearch:/usr/share/elasticsearch/data]
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD, curl, -fsS, --config, /secrets/servers/elastic.curl,
        "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"]

  # Kibana retries Elasticsearch until `setup` has set the password of `kibana_system`.
  kibana:
    <<: *server
    image: docker.elastic.co/kibana/kibana:9.5.7
    command: [/usr/local/bin/kibana-docker, --config, /secrets/servers/kibana.yml]
    environment:
      SERVER_HOST: 0.0.0.0
      ELASTICSEARCH_HOSTS: http://elasticsearch:9200
      TELEMETRY_OPTIN: "false"
    ports: ["127.0.0.1:${KIBANA_PORT:-5601}:5601"]
    volumes: [server-secrets:/secrets/servers:ro, kibana:/usr/share/kibana/data]
    depends_on:
      elasticsearch: {condition: service_healthy}
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD, curl, -fsS, http://127.0.0.1:5601/api/status]

  setup:
    <<: *image
    command: [python, /app/docker/set_up.py, /secrets/servers/setup.json]
    environment: *environment
    volumes:
      - server-secrets:/secrets/servers:ro
      - secrets:/secrets/pressgauge:ro
      - *workspace
      - cache:/cache
      - airflow-logs:/airflow/logs
    depends_on:
      postgres: {condition: service_healthy}
      elasticsearch: {condition: service_healthy}
      kibana: {condition: service_started}

  airflow:
    <<: *airflow
    command: [airflow, api-server]
    ports: ["127.0.0.1:${AIRFLOW_PORT:-8080}:8080"]
    # `secrets` is writable, because Airflow opens its passwords file for writing without changing it.
    volumes: [secrets:/secrets/pressgauge, people:/people:ro, cache:/cache, airflow-logs:/airflow/logs]
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD, curl, -fsS, http://127.0.0.1:8080/api/v2/monitor/health]

  scheduler:
    <<: *airflow
    command: [airflow, scheduler]
    healthcheck:
      <<: *healthcheck-timing
      test: [CMD, curl, -fsS, http://127.0.0.1:8974/health]

  dag-processor:
    <<: *airflow
    command: [airflow, dag-processor]
    healthcheck: &slow-check
      <<: *healthcheck-timing
      test: [CMD, /app/docker/enter.sh, airflow, jobs, check, --job-type, DagProcessorJob, --local]
      interval: 1m  # each check starts Airflow
      timeout: 1m

  worker:
    <<: *airflow
    command: [airflow, celery, worker, --skip-serve-logs]  # the logs are on a shared volume
    deploy: {replicas: "${WORKERS:-2}"}
    stop_grace_period: 1m
    depends_on:
      airflow: {condition: service_healthy}
    healthcheck:
      <<: *slow-check
      test:
        - CMD-SHELL
        - >-
          /app/docker/enter.sh celery --app airflow.providers.celery.executors.celery_executor.app
          inspect ping --timeout 10 --destination "celery@$$(hostname)"

  pressgauge:
    <<: *image
    profiles: [tools]
    entrypoint: [/app/docker/enter.sh, pressgauge]
    command: [--help]
    environment: *environment
    volumes: [secrets:/secrets/pressgauge:ro, people:/people, *workspace, cache:/cache]

  logins:
    <<: *image
    profiles: [tools]
    entrypoint: [cat, /secrets/servers/logins.txt]
    network_mode: none
    logging: {driver: none}
    volumes: [server-secrets:/secrets/servers:ro]

configs:
  databases:
    content: CREATE DATABASE airflow;

volumes:
  postgres:
  redis:
  elasticsearch:
  kibana:
  airflow-logs:
  cache:  # the sentence encoder and compiled kernels
  secrets:
  people:  # the user accounts
  server-secrets:  # the administrators' passwords, which no task can read
