# Packets that take different paths overtake each other. A go-back-N receiver takes each such gap
# for a loss, and has everything after it sent again. One spine's cables are longer than the others'.
version: 1
title: Spraying hurts a NIC that cannot reorder
topology: {kind: leaf-spine, leaves: 2, hosts: 4, spines: 4, speed: 400G}
links:
  - {from: spine1, delay: 1.25us}
nic: {cc: none}
jobs:
  - {kind: permutation, bytes: 4MB}
seeds: 3
variants:
  ECMP: {}
  sprayed, go-back-N:
    switch.adaptive_routing: true
    nic.adaptive_routing: true
  sprayed, placed out of order:
    switch.adaptive_routing: true
    nic: {adaptive_routing: true, selective_repeat: true, reorder_window: 1024}
