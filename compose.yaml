# docs/scaling.md says how to start it. It reads SECRET_KEY, SERVICE_PASSWORD, BASE_URL, STORAGE_URL and METRICS_KEY from .env.
name: voicebooth

x-settings: &settings
  VOICEBOOTH_SECRET_KEY: ${SECRET_KEY:?Put SECRET_KEY in .env}
  VOICEBOOTH_DATABASE_URL: postgresql://voicebooth:${SERVICE_PASSWORD:?Put SERVICE_PASSWORD in .env}@postgres/voicebooth
  VOICEBOOTH_REDIS_URL: redis://:${SERVICE_PASSWORD}@redis:6379
  VOICEBOOTH_STORAGE_URL: ${STORAGE_URL:-}
  VOICEBOOTH_BASE_URL: ${BASE_URL:-}
  VOICEBOOTH_METRICS_KEY: ${METRICS_KEY:-}

x-voicebooth: &voicebooth
  build: .
  environment: *settings
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_started

x-worker: &worker
  <<: *voicebooth
  command: voicebooth worker
  volumes:
    - audio:/data/audio
    - models:/models

services:
  web:
    <<: *voicebooth
    command: voicebooth serve --host 0.0.0.0 --no-worker
    ports:
      - 127.0.0.1:7860:7860
    volumes:
      - audio:/data/audio
    healthcheck:
      test: [CMD, python, -c, "import urllib.request; urllib.request.urlopen('http://127.0.0.1:7860/healthz')"]
      start_period: 5m

  worker: *worker

  gpu-worker:
    <<: *worker
    profiles: [gpu]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]

  postgres:
    image: postgres:17
    command: postgres -c max_connections=500
    environment:
      POSTGRES_USER: voicebooth
      POSTGRES_PASSWORD: ${SERVICE_PASSWORD}
    restart: unless-stopped
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, voicebooth]
      interval: 2s
      retries: 60

  redis:
    image: redis:7
    command: [redis-server, --save, "", --requirepass, "${SERVICE_PASSWORD}"]
    restart: unless-stopped

volumes:
  audio:
  database:
  models:
