# Two more licences. What a configuration for simulation leaves out stays as recorded.
resources:
  - name: vcs
    type: number
    consumable: true
    pools: [{hosts: all, amount: 4}]
