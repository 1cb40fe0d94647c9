# Every GPU waits for the slowest, whether it computes late or its NIC cannot feed the wire.
version: 1
title: Training steps with one slow host
topology: {kind: rail, units: 1, hosts: 4, rails: 4, spines: 0, speed: 400G}
jobs:
  - {name: training, kind: allreduce, bytes: 32MiB, steps: 3, compute: 1ms}
variants:
  healthy: {}
  slow GPU:
    overrides:
      - {nodes: su1-n02, nic: {start_delay: 500us}}
  slow PCIe:
    overrides:
      - {nodes: su1-n02, ports: mlx5_1/1, nic: {drain_rate: 200G, fetch_rate: 200G}}
