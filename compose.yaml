# Two replicas on PostgreSQL. Not yet built: no container engine was at hand when this was written.
# docs/operations.md says how to set the variables.
x-guard: &guard
  build: .
  environment:
    GUARD_UPSTREAM: ${GUARD_UPSTREAM:?the base URL of the provider}
    GUARD_API_KEY: ${GUARD_API_KEY:?the key that bots send}
    GUARD_ADMIN_KEY: ${GUARD_ADMIN_KEY:-}
    GUARD_KEY: ${GUARD_KEY:?the key of the ledger}
    GUARD_DATABASE: postgresql://guard:${POSTGRES_PASSWORD:?the password of the database}@postgres/guard
  depends_on:
    postgres:
      condition: service_healthy
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  # The guard gives replies under way 30 seconds to finish.
  stop_grace_period: 35s
  restart: unless-stopped

services:
  # A service each, since some versions of Compose fail to share a port range among replicas.
  guard:
    <<: *guard
    ports: ["127.0.0.1:8000:8000"]

  guard-2:
    <<: *guard
    ports: ["127.0.0.1:8001:8000"]

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: guard
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD}
    volumes:
      - ledger:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, guard]
      interval: 2s
      retries: 30
    restart: unless-stopped

volumes:
  ledger:
