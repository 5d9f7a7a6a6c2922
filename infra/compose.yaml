# A whole cluster on one host. docs/cluster.md says how to make the secrets; none has a default.
name: footfall

x-footfall: &footfall
  image: footfall
  build:
    context: ..
    dockerfile: infra/Dockerfile
  init: true
  restart: unless-stopped
  stop_grace_period: 30s
  environment:
    FOOTFALL_CLUSTER: |
      prefect: http://footfall.localhost:4200
      mlflow: http://footfall.localhost:5000
      database: postgresql://footfall@postgres:5432/footfall
      storage: s3://footfall
      endpoint: http://s3:8333
      listen: 0.0.0.0
    FOOTFALL_PASSWORD: ${FOOTFALL_PASSWORD:?}
    PGPASSWORD: ${PGPASSWORD:?}
    AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?}
    AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?}
    AWS_EC2_METADATA_DISABLED: "true"
    FOOTFALL_NOTIFY: ${FOOTFALL_NOTIFY:-}
  depends_on:
    head:
      condition: service_healthy

services:
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment:
      POSTGRES_USER: footfall
      POSTGRES_PASSWORD: ${PGPASSWORD:?}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=footfall]
      interval: 5s

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    # Only the S3 gateway asks for keys, so the rest of SeaweedFS stays on the container's loopback.
    command: >-
      server -dir=/data -ip=127.0.0.1 -ip.bind=127.0.0.1 -volume.max=0 -master.volumeSizeLimitMB=1024
      -master.telemetry=false -s3 -s3.ip.bind=0.0.0.0 -s3.port.iceberg=0
    environment:
      AWS_ACCESS_KEY_ID: ${AWS_ACCESS_KEY_ID:?}
      AWS_SECRET_ACCESS_KEY: ${AWS_SECRET_ACCESS_KEY:?}
    volumes:
      - s3:/data
    healthcheck:
      test: [CMD, wget, --quiet, --output-document=/dev/null, "http://127.0.0.1:8333/healthz"]
      interval: 5s

  head:
    <<: *footfall
    command: [sh, -c, footfall init && exec footfall up]
    networks:
      default:
        aliases: [footfall.localhost]  # A browser on the host takes this name for loopback, so links work there too.
    ports:
      - 127.0.0.1:4200:4200
      - 127.0.0.1:5000:5000
    volumes:
      - workspace:/workspace
      - ${FOOTFALL_SOURCES:?the folder of your data}:/sources:ro
    depends_on:
      postgres:
        condition: service_healthy
      s3:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]
      interval: 10s
      start_period: 3m

  cpu-worker:
    <<: *footfall
    command: [footfall, worker, --queue, cpu]

  gpu-worker:
    <<: *footfall
    command: [footfall, worker, --queue, gpu]
    profiles: [gpu]
    shm_size: 2gb
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]

volumes:
  postgres:
  s3:
  workspace:
