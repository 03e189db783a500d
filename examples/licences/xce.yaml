resources:
  - name: vcs
    type: number
    consumable: true
    preemptable: true
    interval: 1s
    pools:
      # For a real server: "lmutil lmstat -a -c 27000@lic1", and the name of its feature.
      - {lmstat: "$EXAMPLE/lmstat", feature: sim}
hosts:
  - {match: default, slots: 8}
queues:
  - {name: regress, priority: 20, default: true, when_preempted: requeue}
  - {name: tapeout, priority: 80, preempts: [regress]}
