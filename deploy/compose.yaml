# Crewhall on PostgreSQL and Valkey, with further workers:
#   export POSTGRES_PASSWORD=$(openssl rand -hex 16)    (keep it)
#   docker compose --file deploy/compose.yaml up --build --scale worker=2
name: crewhall

x-crewhall: &crewhall
  build: { context: .., dockerfile: deploy/Dockerfile }
  init: true
  restart: unless-stopped
  stop_grace_period: 75s
  environment:
    CREWHALL_DATABASE_URL: postgresql://crewhall:${POSTGRES_PASSWORD:?set it first}@postgres/crewhall
    CREWHALL_REDIS_URL: redis://valkey:6379/0
    CREWHALL_PUBLIC_URL: ${CREWHALL_PUBLIC_URL:-}
    CREWHALL_TRUSTED_PROXIES: ${CREWHALL_TRUSTED_PROXIES:-0}
  volumes: [data:/data]
  depends_on:
    postgres: { condition: service_healthy }
    valkey: { condition: service_started }

services:
  web:
    <<: *crewhall
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, curl, --fail, --silent, "http://127.0.0.1:8000/api/v1/ready"]

  worker:
    <<: *crewhall
    command: [worker]

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: crewhall
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it first}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, crewhall]
      interval: 2s
      retries: 30

  valkey:
    image: valkey/valkey:8
    restart: unless-stopped
    command: [valkey-server, --save, ""]

volumes:
  data:
  postgres:
