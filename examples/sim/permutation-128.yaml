# The speed benchmark: bench/htsim runs this beside htsim.
version: 1
title: A permutation of 128 hosts under PFC alone
topology: {kind: leaf-spine, leaves: 16, hosts: 8, spines: 8, speed: 100G, delay: 1us}
switch:
  ecn: {priorities: none}
nic: {cc: none, mtu: 4096, ack_every: 1}
jobs:
  - {kind: permutation, bytes: 20000000}
