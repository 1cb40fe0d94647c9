# PFC shares a bottleneck among ingress ports, not flows. h2 has a port of sw1 to itself, while
# h5, h6 and h7 share the trunk, so h2 gets three times as much as each. DCQCN slows each flow alike.
version: 1
title: PFC is unfair, and DCQCN is not
topology: {kind: line, switches: 2, hosts: 4, speed: 100G}
switch: {buffer: 16MiB}
jobs:
  - bytes: 100MB
    flows:
      - {from: h2, to: h1}
      - {from: h5, to: h1}
      - {from: h6, to: h1}
      - {from: h7, to: h1}
variants:
  PFC only: {nic.cc: none}
  DCQCN: {nic.cc: mlx5}
