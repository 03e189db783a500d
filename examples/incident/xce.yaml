# The cluster on which the incident was recorded.
resources:
  - name: vcs
    type: number
    consumable: true
    pools: [{hosts: all, amount: 2}]
hosts:
  - {match: default, slots: 4}
queues:
  - {name: normal, priority: 30, default: true}
  - {name: signoff, priority: 70}
