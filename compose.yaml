# EBB_PASSWORD=... docker compose up
services:
  ebb:
    build: .
    image: ebb
    # For a cache, add: --maxmemory-policy allkeys-adaptive
    command: ["--requirepass", "${EBB_PASSWORD:?choose a password}"]
    ports:
      - 127.0.0.1:6379:6379
      - 127.0.0.1:9379:9379
    volumes:
      - data:/data
    mem_limit: 1g
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Time for replicas to catch up, and for a last snapshot.
    stop_grace_period: 1m
    restart: unless-stopped

volumes:
  data:
