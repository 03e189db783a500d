# Imported from LSF. After editing, run: xce-controller check --config FILE
cluster: farm
memory_unit: GB
reserve_per_slot: true
admins: [admin1, ops]
max_pending_per_user: 5000
clean_period: 2h

resources:
  - {name: cloud, type: bool, description: Rented (by the hour)}
  - {name: zone, type: string}
  - name: vcs
    type: number
    description: Simulator licences
    consumable: true
    preemptable: true
    pools:
      - {hosts: [big01, big02], amount: 2}
      - {hosts: [others], amount: 4}
  - {name: gpu, type: number, consumable: true}
  - name: scratch
    type: number
    description: Free scratch space
    consumable: true
    command: elim
    interval: 1m
  - {name: bigmem, type: bool}
  - {name: vendor, type: string}
  - {name: fast, type: bool}

hosts:
  - match: model=Rome
    slots: 64
    resources: {gpu: 1}
    thresholds: {mem: {sched: 4, stop: 1}}
  - match: desk*
    slots: 2
    resources: {gpu: 1}
    dispatch_window: 20:00-8:30 5:19:00-1:8:30
  - {match: default, resources: {cloud: true, gpu: 1, zone: west}}
  - {match: login, slots: 0, resources: {gpu: 1}}
  - match: big01
    slots: 64
    model: Rome
    resources: {bigmem: true, cpuf: 2.5, gpu: 8, zone: east}
    thresholds: {mem: {sched: 4, stop: 1}}
  - match: big02
    slots: 64
    model: Rome
    resources: {bigmem: true, cpuf: 2.5, gpu: 1, zone: east}
    thresholds: {mem: {sched: 4, stop: 1}}

host_groups:
  large: [big01, big02]
  small: [all, ~large]

user_groups:
  ops: [u3]
  testers: [u1, u2]

queues:
  - name: urgent
    priority: 70
    users: [tester, ops]
    resreq: select[vendor==amd && fast] rusage[vcs=1]
    preempts: [normal, night]
    default_run_limit: 30m
    run_limit: 2h
  - name: normal
    description: Everyday work, shared fairly
    priority: 30
    default: true
    max_job_slots: 64
    thresholds: {r1m: {sched: 0.7, stop: 2.0}}
    fairshare: {default: 1, testers@: 5}
    preempts: [night]
    job_starter: /bin/csh -c
    default_memory_limit: 4GB
    memory_limit: 16GB
    requeue_exit_codes: [99]
    requeue_elsewhere_exit_codes: [20]
  - name: night
    priority: 1
    when_preempted: requeue
    nice: 19
    rerunnable: true

limits:
  - {per_user: true, per_host: true, hosts: [desk*], slots: 1}
  - {per_user: true, per_host: true, hosts: [all, ~desk*], slots: 8}
  - {queues: [urgent], slots: 100}
  - {per_user: true, queues: [normal], slots: 32}
  - {users: [u1], slots: 200}
  - {per_user: true, users: [testers, ~u1], slots: 50}
  - {per_user: true, users: [all, ~u1, ~testers], slots: 20}
  - {name: licences, per_user: true, resources: {vcs: 2}}
  - {queues: [normal], projects: [p1, p2], jobs: 10}
  - {hosts: [large], resources: {mem: 512}}
unix_groups: [admin1, tester]

group_shares:
  testers: {u1: 2, u2: 1}
