# A frozen sample of version 1, which every later release must read. Do not edit it.
version: 1
title: Frozen
seed: 7
seeds: 2
topology: {kind: leaf-spine, leaves: 2, hosts: 4, spines: 2, speed: 100G}
switch:
  ecn: {min: 150KB, max: 1500KB, probability: 100}
nic.mtu: 1024
variants:
  alltoall:
    jobs: [{kind: alltoall, bytes: 1MiB, qps: 2}]
  permutation:
    jobs: [{kind: permutation, bytes: 64KiB}]
