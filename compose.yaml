# Doubleread on PostgreSQL and Redis. Put a TLS proxy in front of 127.0.0.1:8000; see docs/deployment.md.
x-doubleread: &doubleread
  build: .
  restart: unless-stopped
  environment:
    DATABASE_URL: postgresql://doubleread:${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env to letters and digits}@database/doubleread
    CELERY_BROKER_URL: redis://broker:6379/0
    DOUBLEREAD_PUBLIC_URL: ${DOUBLEREAD_PUBLIC_URL:-}
  # Any other setting, such as those for mail or single sign-on.
  env_file: [{path: .env, required: false}]
  volumes: [data:/data]
  depends_on:
    database: {condition: service_healthy}
    broker: {condition: service_started}

services:
  web:
    <<: *doubleread
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/healthz')"]
      interval: 30s

  worker:
    <<: *doubleread
    command: [worker]

  database:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: doubleread
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set POSTGRES_PASSWORD in .env to letters and digits}
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, doubleread]
      interval: 5s

  # The job table is the truth, so Redis needs to keep nothing.
  broker:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]

volumes:
  data:
  database:
