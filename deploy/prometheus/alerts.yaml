# The scrape job must be named cellward, and give each target a `cell` label, as in
# prometheus.yaml. docs/operations.md describes the metrics.
groups:
  - name: cellward-cell
    rules:
      - alert: CellwardCellDown
        expr: max by (cell) (up{job="cellward"}) == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "No node of cell {{ $labels.cell }} answers a scrape."

      - alert: CellwardNoLeader
        expr: max by (cell) (cellward_raft_has_leader) == 0
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: "Cell {{ $labels.cell }} has no leader and takes no asks. Bring a majority of its nodes back."

      - alert: CellwardNoSpareNode
        expr: |
          sum by (cell) (cellward_ready) == floor(max by (cell) (cellward_raft_voters) / 2) + 1
          and max by (cell) (cellward_raft_voters) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Cell {{ $labels.cell }} stops if one more node does."

      - alert: CellwardFrequentElections
        expr: max by (cell) (changes(cellward_raft_term[15m])) > 5
        labels: {severity: warning}
        annotations:
          summary: "Cell {{ $labels.cell }} keeps electing leaders. Look for a slow disk or link, or raise --election-timeout."

      - alert: CellwardTwoEpochs
        expr: max by (cell) (cellward_epoch) != min by (cell) (cellward_epoch > 0)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "Nodes of cell {{ $labels.cell }} from before a restore or recovery still run. Stop them."

      - alert: CellwardBacklog
        expr: min by (cell) (cellward_asks_waiting) > 10000
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Asks are queueing for the bodies of cell {{ $labels.cell }}."

  - name: cellward-node
    rules:
      - alert: CellwardNodeDown
        expr: up{job="cellward"} == 0
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "Node {{ $labels.instance }} does not answer a scrape."

      - alert: CellwardNodeNotReady
        expr: cellward_ready == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Node {{ $labels.instance }} runs but is not ready. Its log says what it waits for."

      - alert: CellwardDiskLow
        expr: cellward_disk_low == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The disk of {{ $labels.instance }} is nearly full. Make room before the cell refuses new work."

      - alert: CellwardNodeBehind
        # Against the past, since nodes are not scraped at the same instant.
        expr: |
          cellward_raft_applied_index
            < on (cell) group_left max by (cell) (cellward_raft_commit_index offset 2m)
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Node {{ $labels.instance }} is over two minutes behind its cell."

      - alert: CellwardDoorErrors
        expr: |
          sum by (cell, instance) (rate(cellward_door_seconds_count{code=~"Internal|Unavailable"}[5m]))
            / sum by (cell, instance) (rate(cellward_door_seconds_count[5m])) > 0.05
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Over 5% of calls fail at the door of {{ $labels.instance }}."

  # These read the leader's figures: a node that is cut off repeats the last that it knew.
  - name: cellward-peer
    rules:
      - alert: CellwardPeerAlarm
        expr: max by (cell, peer) (cellward_peer_alarm and on (instance) cellward_raft_is_leader == 1) == 1
        labels: {severity: critical}
        annotations:
          summary: "Peer {{ $labels.peer }} contradicts a checkpoint that it signed. See `cellward peer ls` in cell {{ $labels.cell }}."

      - alert: CellwardPeerDown
        expr: max by (cell, peer) (cellward_peer_up and on (instance) cellward_raft_is_leader == 1) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Cell {{ $labels.cell }} cannot reach peer {{ $labels.peer }}. `cellward peer ls` says why."

      - alert: CellwardAskUnanswered
        expr: max by (cell, peer) (cellward_peer_oldest_ask_age_seconds and on (instance) cellward_raft_is_leader == 1) > 1800
        labels: {severity: warning}
        annotations:
          summary: "An ask of cell {{ $labels.cell }} has waited over 30 minutes for peer {{ $labels.peer }}."

      - alert: CellwardPeerQueueFilling
        expr: max by (cell, peer) (cellward_peer_unanswered_asks and on (instance) cellward_raft_is_leader == 1) > 80000
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "Cell {{ $labels.cell }} is near the 100,000 unanswered asks at which it refuses more for peer {{ $labels.peer }}."

      - alert: CellwardHoldUnknown
        expr: max by (cell) (cellward_holds_unknown and on (instance) cellward_raft_is_leader == 1) > 0
        labels: {severity: warning}
        annotations:
          summary: "Cell {{ $labels.cell }} does not know whether a held act ran. Find out, and resolve it: see `cellward holds`."

      - alert: CellwardWatchRed
        expr: max by (cell, watch) (cellward_watch_red and on (instance) cellward_raft_is_leader == 1) == 1
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "Watch {{ $labels.watch }} of cell {{ $labels.cell }} is red, and the kernel has not cured it. See `cellward watch ls`."
