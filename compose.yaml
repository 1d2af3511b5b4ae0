# wadai's parts on PostgreSQL and Redis. docs/installing.md says how to make the three secrets.
name: wadai

x-settings: &settings
  WADAI_DATABASE_URL: postgresql://wadai:${POSTGRES_PASSWORD:?set it in .env}@postgres/wadai
  WADAI_BROKER_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis/0

x-wadai: &wadai
  build: .
  environment: *settings
  init: true
  restart: unless-stopped
  healthcheck:
    disable: true # the image's check is for the API
  depends_on:
    migrate:
      condition: service_completed_successfully
    redis:
      condition: service_healthy

services:
  postgres:
    image: postgres:17
    command: postgres -c shared_buffers=256MB -c max_wal_size=4GB -c default_toast_compression=lz4 -c max_connections=200
    environment:
      POSTGRES_USER: wadai
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
    shm_size: 256mb
    volumes:
      - postgres:/var/lib/postgresql/data
    restart: unless-stopped
    healthcheck:
      # Over TCP, because the image's temporary first server listens on the socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wadai]
      interval: 2s
      retries: 30

  redis:
    image: redis:7
    # It keeps nothing: the jobs are in PostgreSQL.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    restart: unless-stopped
    healthcheck:
      test: [CMD, redis-cli, -e, ping]
      interval: 2s
      retries: 30

  migrate:
    <<: *wadai
    command: migrate
    restart: "no"
    depends_on:
      postgres:
        condition: service_healthy

  api:
    <<: *wadai
    command: api --host 0.0.0.0
    environment:
      <<: *settings
      WADAI_ADMIN_KEY: ${WADAI_ADMIN_KEY:?set it in .env}
      WADAI_URL: http://127.0.0.1:8000 # for `docker compose exec api wadai ...`
    healthcheck:
      interval: 10s
    ports:
      - 127.0.0.1:8000:8000

  worker:
    <<: *wadai
    command: worker

  scheduler:
    <<: *wadai
    command: scheduler

volumes:
  postgres:
