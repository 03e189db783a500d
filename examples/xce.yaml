# A small farm: two simulator licences, and an urgent queue that may preempt the normal one.
# Try it with: xce-controller run --config examples/xce.yaml examples/jobs/*.lsf
policy: easy

resources:
  - {name: bigmem, type: bool}
  - {name: rack, type: string}
  - name: vcs                      # licences, shared by the cluster
    type: number
    consumable: true
    pools: [{hosts: all, amount: 2}]

hosts:
  - match: "big*"
    slots: 64
    resources: {bigmem: true, rack: r1}
    thresholds: {mem: {sched: 100, stop: 10}}
  - {match: default, slots: 4}     # without this row, other hosts are refused

queues:
  - {name: normal, priority: 30, default: true, fairshare: {default: 1}}
  - {name: urgent, priority: 70, preempts: [normal]}

limits:
  - {per_user: true, queues: [normal], slots: 32}
