# The fabric has room for every flow, but hashing puts some on the same uplink and leaves others idle.
# More queue pairs even the odds; choosing a port for each packet all but removes them.
version: 1
title: ECMP collisions, more queue pairs, and adaptive routing
topology: {kind: leaf-spine, leaves: 4, hosts: 8, spines: 8, speed: 400G}
nic: {cc: none}
jobs:
  - {kind: permutation, bytes: 8MB}
seeds: 3
variants:
  1 QP: {}
  16 QPs: {jobs.0.qps: 16}
  adaptive routing:
    switch.adaptive_routing: true
    nic: {adaptive_routing: true, selective_repeat: true, reorder_window: 4096}
