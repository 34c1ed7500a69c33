# Reprise on Postgres. Tokens and POSTGRES_PASSWORD go in .env, beside this file: see docs/install.md.
name: reprise

services:
  reprise:
    build:
      context: ..
      dockerfile: deploy/Dockerfile
    image: reprise
    restart: unless-stopped
    env_file: .env
    environment:
      REPRISE_DATABASE_URL: postgres://reprise:${POSTGRES_PASSWORD:?set it in .env, to the output of openssl rand -hex 24}@postgres/reprise?sslmode=disable
    volumes:
      - data:/var/lib/reprise
      # - ./config:/etc/reprise:ro # a folder that holds reprise.yaml
    ports:
      - 127.0.0.1:8080:8080 # webhooks and MCP logins
      - 127.0.0.1:9090:9090 # health and metrics
    depends_on:
      postgres:
        condition: service_healthy
    stop_grace_period: 35s # it drains for up to 25
    read_only: true
    tmpfs:
      - /tmp:exec # a command may run what it builds in $TMPDIR
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Shell commands keep to half of each.
    mem_limit: 2g
    pids_limit: 4096

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: reprise
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, which the temporary server of the first start does not answer.
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, reprise]
      interval: 2s
      retries: 30

volumes:
  data:
  postgres:
