# Two cells of three nodes that peer with each other. In this directory:
#
#   docker compose up --build --wait
#   docker compose exec one-a cellward login --secret-file /etc/cellward/cell.secret
#   docker compose exec one-a cellward ask 'librarian@two, what do you know?'
#
# `docker compose down` keeps the cells; with --volumes it destroys them.
name: cellward

x-node: &node
  image: cellward:local
  pull_policy: never
  restart: unless-stopped
  init: true
  read_only: true
  tmpfs: [/tmp] # for MCP servers that are commands
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 15s # a node takes up to 13 s to stop
  healthcheck:
    test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:4600/readyz"]
    interval: 2s
    timeout: 2s
    retries: 5
    start_period: 30s

# A node founds a cell only when it has no secret and nobody to join. So the first
# start founds the cell and writes its secret to a volume, where the other nodes
# wait for it. At every later start, even with its data gone, this node joins.
x-founder: &founder
  <<: *node
  entrypoint:
    - sh
    - -c
    - test -e "$$CELLWARD_SECRET_FILE" || unset CELLWARD_JOIN; exec cellward serve

x-settings: &settings
  CELLWARD_HTTP: 0.0.0.0:4600
  CELLWARD_CLUSTER: 0.0.0.0:4700
  CELLWARD_SEAM: 0.0.0.0:4800
  CELLWARD_METRICS: 0.0.0.0:4900
  CELLWARD_SECRET_FILE: /etc/cellward/cell.secret
  CELLWARD_INSECURE_HTTP: "true" # the doors are published on the host's loopback only

x-one: &one
  <<: *settings
  CELLWARD_CELL: one
  CELLWARD_JOIN: one-a:4700,one-b:4700,one-c:4700
  CELLWARD_PEER: two=two-a:4800,two-b:4800,two-c:4800

x-two: &two
  <<: *settings
  CELLWARD_CELL: two
  CELLWARD_JOIN: two-a:4700,two-b:4700,two-c:4700
  CELLWARD_PEER: one=one-a:4800,one-b:4800,one-c:4800

services:
  one-a:
    <<: *founder
    build: {context: .., dockerfile: deploy/Dockerfile}
    environment:
      <<: *one
      CELLWARD_NODE: one-a
      CELLWARD_ADVERTISE_HTTP: one-a:4600
      CELLWARD_ADVERTISE_CLUSTER: one-a:4700
      CELLWARD_ADVERTISE_SEAM: one-a:4800
    ports: ["127.0.0.1:4600:4600"]
    volumes: ["one-a:/var/lib/cellward", "one-secret:/etc/cellward"]

  one-b:
    <<: *node
    environment:
      <<: *one
      CELLWARD_NODE: one-b
      CELLWARD_ADVERTISE_HTTP: one-b:4600
      CELLWARD_ADVERTISE_CLUSTER: one-b:4700
      CELLWARD_ADVERTISE_SEAM: one-b:4800
    ports: ["127.0.0.1:4601:4600"]
    volumes: ["one-b:/var/lib/cellward", "one-secret:/etc/cellward:ro"]

  one-c:
    <<: *node
    environment:
      <<: *one
      CELLWARD_NODE: one-c
      CELLWARD_ADVERTISE_HTTP: one-c:4600
      CELLWARD_ADVERTISE_CLUSTER: one-c:4700
      CELLWARD_ADVERTISE_SEAM: one-c:4800
    ports: ["127.0.0.1:4602:4600"]
    volumes: ["one-c:/var/lib/cellward", "one-secret:/etc/cellward:ro"]

  two-a:
    <<: *founder
    environment:
      <<: *two
      CELLWARD_NODE: two-a
      CELLWARD_ADVERTISE_HTTP: two-a:4600
      CELLWARD_ADVERTISE_CLUSTER: two-a:4700
      CELLWARD_ADVERTISE_SEAM: two-a:4800
    ports: ["127.0.0.1:4610:4600"]
    volumes: ["two-a:/var/lib/cellward", "two-secret:/etc/cellward"]

  two-b:
    <<: *node
    environment:
      <<: *two
      CELLWARD_NODE: two-b
      CELLWARD_ADVERTISE_HTTP: two-b:4600
      CELLWARD_ADVERTISE_CLUSTER: two-b:4700
      CELLWARD_ADVERTISE_SEAM: two-b:4800
    ports: ["127.0.0.1:4611:4600"]
    volumes: ["two-b:/var/lib/cellward", "two-secret:/etc/cellward:ro"]

  two-c:
    <<: *node
    environment:
      <<: *two
      CELLWARD_NODE: two-c
      CELLWARD_ADVERTISE_HTTP: two-c:4600
      CELLWARD_ADVERTISE_CLUSTER: two-c:4700
      CELLWARD_ADVERTISE_SEAM: two-c:4800
    ports: ["127.0.0.1:4612:4600"]
    volumes: ["two-c:/var/lib/cellward", "two-secret:/etc/cellward:ro"]

volumes:
  one-secret:
  one-a:
  one-b:
  one-c:
  two-secret:
  two-a:
  two-b:
  two-c:
