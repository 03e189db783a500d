# The same cluster with two more licences.
resources:
  - name: vcs
    type: number
    consumable: true
    pools: [{hosts: all, amount: 4}]
hosts:
  - {match: default, slots: 4}
queues:
  - {name: normal, priority: 30, default: true}
  - {name: signoff, priority: 70}
