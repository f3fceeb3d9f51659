# Tenax, Temporal and Temporal's UI on one machine. docs/settings.md says how to use it.
services:
  temporal:
    image: temporalio/temporal:1.7.0
    command:
      - server
      - start-dev
      - --headless
      - --ip=0.0.0.0
      - --db-filename=/home/temporal/temporal.db
      - --sqlite-pragma=journal_mode=WAL
      - --dynamic-config-value=system.enableActivityEagerExecution=true
      - --dynamic-config-value=history.transferProcessorMaxPollRPS=2000
      - --dynamic-config-value=history.timerProcessorMaxTimeShift="100ms"
      - --search-attribute=TenaxStatus=Keyword
      - --search-attribute=TenaxAgent=Keyword
    volumes:
      - temporal:/home/temporal
    healthcheck:
      test: [CMD, temporal, operator, cluster, health]
      interval: 2s
      retries: 30
    restart: unless-stopped

  temporal-ui:
    image: temporalio/ui:2.49.1
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8233:8080
    depends_on:
      temporal:
        condition: service_healthy
    restart: unless-stopped

  tenax:
    build: .
    init: true
    environment:
      TEMPORAL_ADDRESS: temporal:7233
      TENAX_TEMPORAL_UI_URL: http://127.0.0.1:8233
      TENAX_MODEL: ${TENAX_MODEL:-}
      OPENAI_BASE_URL: ${OPENAI_BASE_URL:-}
      OPENAI_API_KEY: ${OPENAI_API_KEY:-}
      TENAX_TOKEN: ${TENAX_TOKEN:-}
      TENAX_PUBLIC_URL: ${TENAX_PUBLIC_URL:-}
      TENAX_SANDBOX: ${TENAX_SANDBOX:-auto}
    ports:
      - 127.0.0.1:7380:7380
    volumes:
      - tenax:/data
    depends_on:
      temporal:
        condition: service_healthy
    restart: unless-stopped

volumes:
  temporal:
  tenax:
