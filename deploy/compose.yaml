# Temporal on PostgreSQL, its web UI and one worker. See docs/team.md.
#
# Neither Temporal nor its UI asks who is calling, so both are published on
# loopback only. Every user of this machine can start and approve runs.
name: sundown

services:
  postgres:
    image: postgres:16-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?put a new password into deploy/.env}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 5s
      retries: 24

  temporal:
    image: temporalio/auto-setup:1.29.7
    restart: unless-stopped
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${POSTGRES_PASSWORD}
      DEFAULT_NAMESPACE_RETENTION: 720h
    ports:
      - 127.0.0.1:7233:7233
    healthcheck:
      test: [CMD, temporal, operator, namespace, describe, --namespace=default, --address=temporal:7233]
      interval: 5s
      retries: 60

  ui:
    image: temporalio/ui:2.53.1
    restart: unless-stopped
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    ports:
      - 127.0.0.1:8080:8080

  worker:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: sundown
    restart: unless-stopped
    depends_on:
      temporal: {condition: service_healthy}
    environment:
      TEMPORAL_ADDRESS: temporal:7233
    volumes:
      - ./specs:/etc/sundown/specs:ro
      - ./secrets:/etc/sundown/secrets:ro
      - home:/var/lib/sundown
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Terraform gets 10 minutes to save its state and unlock.
    stop_grace_period: 11m
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:9464/readyz"]
      interval: 30s
      timeout: 5s

volumes:
  database:
  home:
