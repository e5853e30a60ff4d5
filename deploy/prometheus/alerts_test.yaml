# promtool test rules alerts_test.yaml
# Samples are a minute apart. A check with no exp_alerts expects silence.
rule_files: [alerts.yaml]
tests:
  - name: one node goes, and later the other
    interval: 1m
    input_series:
      - {series: 'up{cell="one", instance="a", job="cellward"}', values: 1x4 0x20}
      - {series: 'up{cell="one", instance="b", job="cellward"}', values: 1x14 0x10}
    alert_rule_test:
      - {alertname: CellwardNodeDown, eval_time: 6m}
      - alertname: CellwardNodeDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one, instance: a, job: cellward}
            exp_annotations: {summary: "Node a does not answer a scrape."}
      - {alertname: CellwardCellDown, eval_time: 14m}
      - alertname: CellwardCellDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {severity: critical, cell: one}
            exp_annotations: {summary: "No node of cell one answers a scrape."}

  - name: one node without a leader is not a cell without one
    interval: 1m
    input_series:
      - {series: 'cellward_raft_has_leader{cell="one", instance="a"}', values: 0x10}
      - {series: 'cellward_raft_has_leader{cell="one", instance="b"}', values: 1x4 0x5}
    alert_rule_test:
      - {alertname: CellwardNoLeader, eval_time: 4m}
      - alertname: CellwardNoLeader
        eval_time: 6m
        exp_alerts:
          - exp_labels: {severity: critical, cell: one}
            exp_annotations: {summary: "Cell one has no leader and takes no asks. Bring a majority of its nodes back."}

  - name: one of three nodes stops being ready
    interval: 1m
    input_series:
      - {series: 'cellward_ready{cell="one", instance="a"}', values: 1x40}
      - {series: 'cellward_ready{cell="one", instance="b"}', values: 1x40}
      - {series: 'cellward_ready{cell="one", instance="c"}', values: 1x19 0x20}
      - {series: 'cellward_raft_voters{cell="one", instance="a"}', values: 3x40}
    alert_rule_test:
      - {alertname: CellwardNoSpareNode, eval_time: 19m}
      - {alertname: CellwardNodeNotReady, eval_time: 23m}
      - alertname: CellwardNodeNotReady
        eval_time: 26m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one, instance: c}
            exp_annotations: {summary: "Node c runs but is not ready. Its log says what it waits for."}
      - alertname: CellwardNoSpareNode
        eval_time: 31m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one}
            exp_annotations: {summary: "Cell one stops if one more node does."}

  - name: a cell of one node is so on purpose
    interval: 1m
    input_series:
      - {series: 'cellward_ready{cell="one", instance="a"}', values: 1x20}
      - {series: 'cellward_raft_voters{cell="one", instance="a"}', values: 1x20}
    alert_rule_test:
      - {alertname: CellwardNoSpareNode, eval_time: 20m}

  - name: a rolling restart and a joiner are not frequent elections
    interval: 1m
    input_series:
      - {series: 'cellward_raft_term{cell="one", instance="a"}', values: 40 41 42 43x20 44+1x10}
      - {series: 'cellward_raft_term{cell="one", instance="b"}', values: 0 0 0 43x20 44+1x10}
    alert_rule_test:
      - {alertname: CellwardFrequentElections, eval_time: 10m}
      - alertname: CellwardFrequentElections
        eval_time: 32m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one}
            exp_annotations: {summary: "Cell one keeps electing leaders. Look for a slow disk or link, or raise --election-timeout."}

  - name: a node that waits to join has no epoch, and an old node has a lower one
    interval: 1m
    input_series:
      - {series: 'cellward_epoch{cell="one", instance="a"}', values: 1900000000000x20}
      - {series: 'cellward_epoch{cell="one", instance="b"}', values: 0x9 1x10}
    alert_rule_test:
      - {alertname: CellwardTwoEpochs, eval_time: 9m}
      - alertname: CellwardTwoEpochs
        eval_time: 13m
        exp_alerts:
          - exp_labels: {severity: critical, cell: one}
            exp_annotations: {summary: "Nodes of cell one from before a restore or recovery still run. Stop them."}

  - name: a burst drains, and a backlog does not
    interval: 1m
    input_series:
      - {series: 'cellward_asks_waiting{cell="one", instance="a"}', values: 50000x4 0x4 50000x20}
    alert_rule_test:
      - {alertname: CellwardBacklog, eval_time: 15m}
      - alertname: CellwardBacklog
        eval_time: 21m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one}
            exp_annotations: {summary: "Asks are queueing for the bodies of cell one."}

  - name: a follower trails by one scrape, and then stalls
    interval: 1m
    input_series:
      - {series: 'cellward_raft_commit_index{cell="one", instance="a"}', values: 60000+60000x30}
      - {series: 'cellward_raft_applied_index{cell="one", instance="b"}', values: 0+60000x14 840000x15}
    alert_rule_test:
      - {alertname: CellwardNodeBehind, eval_time: 14m}
      - alertname: CellwardNodeBehind
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one, instance: b}
            exp_annotations: {summary: "Node b is over two minutes behind its cell."}

  - name: callers' mistakes are not the door's
    interval: 1m
    input_series:
      - {series: 'cellward_door_seconds_count{cell="one", instance="a", code="OK"}', values: 0+60x30}
      - {series: 'cellward_door_seconds_count{cell="one", instance="a", code="NotFound"}', values: 0+60x30}
      - {series: 'cellward_door_seconds_count{cell="one", instance="a", code="Unavailable"}', values: 0x14 0+60x15}
    alert_rule_test:
      - {alertname: CellwardDoorErrors, eval_time: 14m}
      - alertname: CellwardDoorErrors
        eval_time: 25m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one, instance: a}
            exp_annotations: {summary: "Over 5% of calls fail at the door of a."}

  - name: a peer goes dark across a change of leader, and a stale node's figures are passed over
    interval: 1m
    input_series:
      - {series: 'cellward_raft_is_leader{cell="one", instance="a"}', values: 1x7 0x60}
      - {series: 'cellward_raft_is_leader{cell="one", instance="b"}', values: 0x7 1x60}
      - {series: 'cellward_raft_is_leader{cell="one", instance="stale"}', values: 0x68}
      - {series: 'cellward_peer_up{cell="one", instance="a", peer="two"}', values: 1x4 0x60}
      - {series: 'cellward_peer_up{cell="one", instance="b", peer="two"}', values: 1x4 0x60}
      - {series: 'cellward_peer_up{cell="one", instance="stale", peer="two"}', values: 1x65}
      - {series: 'cellward_peer_oldest_ask_age_seconds{cell="one", instance="b", peer="two"}', values: 0x4 0+60x60}
      - {series: 'cellward_peer_oldest_ask_age_seconds{cell="one", instance="stale", peer="two"}', values: 9000+60x65}
      - {series: 'cellward_peer_unanswered_asks{cell="one", instance="b", peer="two"}', values: 0x4 0+2000x50}
    alert_rule_test:
      - {alertname: CellwardPeerDown, eval_time: 9m}
      - alertname: CellwardPeerDown
        eval_time: 11m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one, peer: two}
            exp_annotations: {summary: "Cell one cannot reach peer two. `cellward peer ls` says why."}
      - {alertname: CellwardAskUnanswered, eval_time: 30m}
      - alertname: CellwardAskUnanswered
        eval_time: 37m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one, peer: two}
            exp_annotations: {summary: "An ask of cell one has waited over 30 minutes for peer two."}
      - {alertname: CellwardPeerQueueFilling, eval_time: 40m}
      - alertname: CellwardPeerQueueFilling
        eval_time: 50m
        exp_alerts:
          - exp_labels: {severity: critical, cell: one, peer: two}
            exp_annotations: {summary: "Cell one is near the 100,000 unanswered asks at which it refuses more for peer two."}

  - name: a witness alarm fires at once
    interval: 1m
    input_series:
      - {series: 'cellward_raft_is_leader{cell="one", instance="a"}', values: 1x5}
      - {series: 'cellward_peer_alarm{cell="one", instance="a", peer="two"}', values: 0 0 1 1}
    alert_rule_test:
      - {alertname: CellwardPeerAlarm, eval_time: 1m}
      - alertname: CellwardPeerAlarm
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, cell: one, peer: two}
            exp_annotations: {summary: "Peer two contradicts a checkpoint that it signed. See `cellward peer ls` in cell one."}

  - name: an unknown outcome fires until it is resolved, whatever a follower last knew
    interval: 1m
    input_series:
      - {series: 'cellward_raft_is_leader{cell="one", instance="a"}', values: 1x5}
      - {series: 'cellward_raft_is_leader{cell="one", instance="b"}', values: 0x5}
      - {series: 'cellward_holds_open{cell="one", instance="a"}', values: 7x5}
      - {series: 'cellward_holds_unknown{cell="one", instance="a"}', values: 0 0 2 1 0 0}
      - {series: 'cellward_holds_unknown{cell="one", instance="b"}', values: 0 0 2 2 2 2}
    alert_rule_test:
      - {alertname: CellwardHoldUnknown, eval_time: 1m}
      - alertname: CellwardHoldUnknown
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one}
            exp_annotations: {summary: "Cell one does not know whether a held act ran. Find out, and resolve it: see `cellward holds`."}
      - {alertname: CellwardHoldUnknown, eval_time: 4m}

  - name: a red watch fires only if it is not cured
    interval: 1m
    input_series:
      - {series: 'cellward_raft_is_leader{cell="one", instance="a"}', values: 1x9}
      - {series: 'cellward_watch_red{cell="one", instance="a", watch="unhealthy-tools"}', values: 1 0 1x7}
    alert_rule_test:
      - {alertname: CellwardWatchRed, eval_time: 6m}
      - alertname: CellwardWatchRed
        eval_time: 7m
        exp_alerts:
          - exp_labels: {severity: warning, cell: one, watch: unhealthy-tools}
            exp_annotations: {summary: "Watch unhealthy-tools of cell one is red, and the kernel has not cured it. See `cellward watch ls`."}

  - name: a disk that is nearly full fires until it has room
    interval: 1m
    input_series:
      - {series: 'cellward_disk_low{cell="one", instance="a"}', values: 0 1 1 0}
    alert_rule_test:
      - {alertname: CellwardDiskLow, eval_time: 1m}
      - alertname: CellwardDiskLow
        eval_time: 2m
        exp_alerts:
          - exp_labels: {severity: critical, cell: one, instance: a}
            exp_annotations: {summary: "The disk of a is nearly full. Make room before the cell refuses new work."}
      - {alertname: CellwardDiskLow, eval_time: 3m}
