# A Tenax cluster on one machine. docs/compose.md says how to use it, and how to upgrade from the file that had SQLite.
x-password: &password ${POSTGRES_PASSWORD:?set it to random letters and digits, as in docs/compose.md}
x-s3-secret: &s3-secret ${S3_SECRET_KEY:?set it to random letters and digits, as in docs/compose.md}

x-tenax: &tenax
  build: .
  init: true
  restart: unless-stopped
  # Longer than cluster.drain_seconds.
  stop_grace_period: 30s
  cap_drop: [ALL]
  depends_on:
    postgres: { condition: service_healthy }
    temporal-namespace: { condition: service_completed_successfully }
    objects-bucket: { condition: service_completed_successfully }
  environment:
    TENAX_DATABASE_URL: postgres://tenax:${POSTGRES_PASSWORD:?}@postgres/tenax
    TENAX_S3_URL: http://objects:8333/tenax
    TENAX_S3_ACCESS_KEY_ID: tenax
    TENAX_S3_SECRET_ACCESS_KEY: *s3-secret
    TEMPORAL_ADDRESS: temporal:7233
    TENAX_TEMPORAL_UI_URL: http://127.0.0.1:8233
    # The image's health check asks this port, of a server or of a worker.
    TENAX_WORKER_PORT: 7380
    TENAX_MODEL: ${TENAX_MODEL:-}
    OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
    OPENAI_API_KEY: ${OPENAI_API_KEY:-}
    TENAX_TOKEN: ${TENAX_TOKEN:-}
    TENAX_PUBLIC_URL: ${TENAX_PUBLIC_URL:-}
    TENAX_SANDBOX: ${TENAX_SANDBOX:-auto}
    TENAX_LOG: ${TENAX_LOG:-info}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
    OTEL_EXPORTER_OTLP_HEADERS: ${OTEL_EXPORTER_OTLP_HEADERS:-}

services:
  tenax:
    <<: *tenax
    command: [serve, --no-worker]
    ports:
      - 127.0.0.1:7380:7380
    volumes:
      - tenax:/data

  worker:
    <<: *tenax
    command: [worker]
    # Bubblewrap needs these three to make its namespaces. The worker itself stays a user with no capability.
    security_opt:
      - seccomp=unconfined
      - apparmor=unconfined
      - systempaths=unconfined
      - no-new-privileges=true
    volumes:
      # With no name, so that each worker has a home of its own.
      - /data

  postgres:
    image: postgres:17.6
    command: [postgres, -c, max_connections=300]
    shm_size: 256m
    environment:
      POSTGRES_USER: tenax
      POSTGRES_PASSWORD: *password
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which stays closed until the first start has made the database.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=tenax]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  temporal-schema:
    image: temporalio/admin-tools:1.31.0
    environment:
      SQL_PASSWORD: *password
    entrypoint:
      - sh
      - -ec
      - |
        prepare() {
          tool="temporal-sql-tool --plugin postgres12 --ep postgres -p 5432 -u tenax --db $$1"
          $$tool create
          $$tool setup-schema -v 0.0
          $$tool update-schema -d /etc/temporal/schema/postgresql/v12/$$2/versioned
        }
        prepare temporal temporal
        prepare temporal_visibility visibility
    depends_on:
      postgres: { condition: service_healthy }

  temporal:
    image: temporalio/server:1.31.0
    environment:
      DB: postgres12
      DB_PORT: 5432
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: tenax
      POSTGRES_PWD: *password
      BIND_ON_IP: 0.0.0.0
      LOG_LEVEL: warn
      # This cannot be changed after the first start.
      NUM_HISTORY_SHARDS: 64
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/tuning.yaml
    configs:
      - { source: temporal-tuning, target: /etc/temporal/tuning.yaml }
    healthcheck:
      test: [CMD, nc, -z, 127.0.0.1, "7233"]
      interval: 2s
      start_period: 2m
    depends_on:
      temporal-schema: { condition: service_completed_successfully }
    restart: unless-stopped

  temporal-namespace:
    image: temporalio/admin-tools:1.31.0
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    # What is made takes some seconds to be known, so this goes on until a search works.
    entrypoint:
      - sh
      - -c
      - |
        for try in $$(seq 60); do
          temporal workflow count --query 'TenaxStatus="x" AND TenaxAgent="x"' && exit
          temporal operator namespace create --namespace default --retention 720h
          temporal operator search-attribute create --name TenaxStatus --type Keyword --name TenaxAgent --type Keyword
          sleep 2
        done
        exit 1
    depends_on:
      temporal: { condition: service_healthy }

  temporal-ui:
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, http://127.0.0.1:8080/]
      interval: 10s
    depends_on:
      temporal: { condition: service_healthy }
    restart: unless-stopped

  objects:
    image: chrislusf/seaweedfs:4.18
    # The master, the volumes and the filer ask for no key, so they stay on the container's loopback.
    command:
      - server
      - -dir=/data
      - -ip=127.0.0.1
      - -ip.bind=127.0.0.1
      - -master.volumePreallocate=false
      - -master.peers=none
      - -master.telemetry=false
      - -master.volumeSizeLimitMB=256
      - -volume.max=0
      - -s3
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: tenax
      AWS_SECRET_ACCESS_KEY: *s3-secret
    volumes:
      - objects:/data
    healthcheck:
      test: [CMD, wget, -qO, /dev/null, http://127.0.0.1:8333/healthz]
      interval: 2s
      start_period: 1m
    restart: unless-stopped

  objects-bucket:
    image: chrislusf/seaweedfs:4.18
    network_mode: service:objects
    entrypoint: [sh, -c, echo s3.bucket.create -name tenax | weed shell -master=127.0.0.1:9333]
    depends_on:
      objects: { condition: service_healthy }

configs:
  temporal-tuning:
    content: |
      system.enableActivityEagerExecution: [{ value: true }]
      history.transferProcessorMaxPollRPS: [{ value: 2000 }]
      history.timerProcessorMaxTimeShift: [{ value: "100ms" }]

volumes:
  tenax:
  postgres:
  objects:
