# Two more licences, and a spare host.
resources:
  - name: vcs
    type: number
    consumable: true
    pools: [{hosts: all, amount: 4}]
simulation:
  add_hosts:
    - {name: spare, cpus: 4}
