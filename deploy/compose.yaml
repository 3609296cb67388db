# Temporal on PostgreSQL, and one worker. Run ./setup.sh first. See docs/team.md.
#
# On Linux every local user can reach a container's address, whether or not a port is published.
# So each port of Temporal asks for a certificate, and PostgreSQL for a password. Temporal's web UI
# is left out, since it would lend its certificate to whoever called it.
name: sundown

x-temporal-container: &temporal-container
  # The images' own user is 1000, which is often a person on the host, who could read the keys through /proc.
  user: "10002:10002"
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-client-settings: &client-settings
  TEMPORAL_ADDRESS: temporal:7233
  TEMPORAL_TLS: "true"
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: /etc/sundown/tls/ca.pem
  TEMPORAL_TLS_CLIENT_CERT_PATH: /etc/sundown/tls/cert.pem
  TEMPORAL_TLS_CLIENT_KEY_PATH: /etc/sundown/tls/key.pem

x-client-certificate: &client-certificate
  {type: bind, source: ./tls/worker, target: /etc/sundown/tls, read_only: true, bind: {create_host_path: false}}

services:
  postgres:
    image: postgres:16-alpine
    restart: unless-stopped
    environment:
      POSTGRES_USER: temporal
      # The shell's variables win over .env, and many a shell has a POSTGRES_PASSWORD that is easy to guess.
      POSTGRES_PASSWORD: ${SUNDOWN_DATABASE_PASSWORD:?run ./setup.sh first}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=temporal]
      interval: 5s
      retries: 24

  # Creates Temporal's tables, or brings them up to date, and exits.
  schema:
    <<: *temporal-container
    image: temporalio/admin-tools:${TEMPORAL_TAG:-1.32.1}
    depends_on:
      postgres: {condition: service_healthy}
    environment:
      SQL_PLUGIN: postgres12
      SQL_HOST: postgres
      SQL_PORT: "5432"
      SQL_USER: temporal
      SQL_PASSWORD: ${SUNDOWN_DATABASE_PASSWORD}
    command:
      - sh
      - -ec
      - |
        migrate() {
          temporal-sql-tool --database "$$1" create-database
          temporal-sql-tool --database "$$1" setup-schema --version 0.0
          temporal-sql-tool --database "$$1" update-schema --schema-dir "/etc/temporal/schema/postgresql/v12/$$2/versioned"
        }
        migrate temporal temporal
        migrate temporal_visibility visibility

  temporal:
    <<: *temporal-container
    image: temporalio/server:${TEMPORAL_TAG:-1.32.1}
    restart: unless-stopped
    depends_on:
      schema: {condition: service_completed_successfully}
    environment:
      # The server does not start without a name for its user, and the image has none for this one.
      USER: temporal
      DB: postgres12
      DB_PORT: "5432"
      POSTGRES_SEEDS: postgres
      POSTGRES_USER: temporal
      POSTGRES_PWD: ${SUNDOWN_DATABASE_PASSWORD}
      DYNAMIC_CONFIG_FILE_PATH: /etc/temporal/dynamic.yaml
      # Temporal has no roles here: whoever has a certificate may do everything.
      TEMPORAL_ALLOW_NO_AUTH: "true"
      TEMPORAL_TLS_REQUIRE_CLIENT_AUTH: "true"
      # The ports that clients call, gRPC and HTTP.
      TEMPORAL_TLS_FRONTEND_CERT: /etc/temporal/tls/cert.pem
      TEMPORAL_TLS_FRONTEND_KEY: /etc/temporal/tls/key.pem
      TEMPORAL_TLS_FRONTEND_SERVER_NAME: temporal
      TEMPORAL_TLS_CLIENT1_CA_CERT: /etc/temporal/tls/ca.pem
      # The ports between Temporal's own services, which could start a run too.
      TEMPORAL_TLS_SERVER_CERT: /etc/temporal/tls/cert.pem
      TEMPORAL_TLS_SERVER_KEY: /etc/temporal/tls/key.pem
      TEMPORAL_TLS_INTERNODE_SERVER_NAME: temporal
      TEMPORAL_TLS_SERVER_CA_CERT: /etc/temporal/tls/ca.pem
    configs:
      - {source: dynamic, target: /etc/temporal/dynamic.yaml}
    volumes:
      - {type: bind, source: ./tls/server, target: /etc/temporal/tls, read_only: true, bind: {create_host_path: false}}
    ports:
      - 127.0.0.1:7233:7233

  # Waits for Temporal, creates the namespace if there is none, and exits.
  namespace:
    <<: *temporal-container
    image: temporalio/admin-tools:${TEMPORAL_TAG:-1.32.1}
    depends_on:
      temporal: {condition: service_started}
    environment: *client-settings
    volumes:
      - *client-certificate
    command:
      - sh
      - -ec
      - |
        for attempt in $$(seq 60); do
          # Unlike describing the namespace, this succeeds only once Temporal serves it.
          temporal task-queue describe --namespace default --task-queue sundown && exit
          temporal operator namespace create --namespace default --retention 720h || true
          sleep 2
        done
        exit 1

  worker:
    build: {context: .., dockerfile: deploy/Dockerfile}
    image: sundown
    restart: unless-stopped
    depends_on:
      namespace: {condition: service_completed_successfully}
    environment: *client-settings
    # The credentials of Terraform's providers and backends. Raw, or Compose would expand a $ in one.
    env_file:
      - {path: ./worker.env, format: raw}
    volumes:
      - *client-certificate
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

configs:
  dynamic:
    # Without the first, the ports on which Temporal's services find each other take any caller.
    # Without the second, the server reports its version and its clients' to its makers.
    content: |
      system.enableRingpopTLS:
        - value: true
      frontend.enableServerVersionCheck:
        - value: false

volumes:
  database:
  home:
