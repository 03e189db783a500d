cluster: farm
policy: greedy
memory_unit: GB
reserve_per_slot: true
kill_grace: 1m
admins: [root, ops]
allow_remote_root: yes
max_pending_per_user: 0
host_timeout: 900ms
clean_period: 1d12h
recording_max_size: 512MB

resources:
  - {name: bigmem, type: bool}
  - {name: rack, type: string}
  - {name: scratch, type: number, consumable: true, memory: true, command: probe}
  - {name: heat, type: number, increasing: true, command: probe}
  - name: vcs
    type: number
    consumable: true
    preemptable: true
    interval: 1m
    pools:
      - {hosts: big, amount: 2}
      - {name: rest, hosts: others, command: lmstat-free}

hosts:
  - &big
    match: "big*"
    slots: 64
    model: EPYC
    resources: {bigmem: true, rack: 007, maxmem: 256, scratch: 2048}
    dispatch_window: 20:00-8:30
    thresholds: {mem: {sched: 1, stop: 10MB}}
  - {<<: *big, match: big9, slots: 0}
  - {match: default}

host_groups:
  big: ["big*", ~big9]
user_groups:
  ops: u1 u2

queues:
  - name: normal
    priority: 30
    default: true
    hosts: [all, ~big]
    resreq: rusage[mem=2]
    fairshare: {default: 1, ops@: 5}
    when_preempted: requeue
    default_run_limit: 1:30
    run_limit: 7d
    cpu_limit: 10h
    default_memory_limit: 4
    memory_limit: 16GB
    nice: 10
    pre_exec: test -d /data
    rerunnable: true
    requeue_exit_codes: [99]
    requeue_elsewhere_exit_codes: 20
  - {name: urgent, priority: 70, users: [ops], preempts: [normal]}

limits:
  - {per_user: true, queues: [normal], slots: 32, resources: {vcs: 1}}

simulation:
  add_hosts: [{name: extra, count: 4, cpus: 16, memory: 64GB}]
  remove_hosts: ["old*"]
