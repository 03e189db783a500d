# The proposal: backfill, buy one more host, and hold user 4 to 16 slots.
policy: easy
limits:
  - {name: user4, users: ["4"], slots: 16}
simulation:
  add_hosts:
    - {name: new, cpus: 8}
