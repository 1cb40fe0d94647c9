# Eight senders congest h1. The victim shares no full link with them, but pauses spread back
# over the trunk and stop it too. DCQCN slows the eight, so that the pauses end.
version: 1
title: A victim of PFC, and its cure by DCQCN
topology: {kind: line, switches: 2, hosts: 8, speed: 100G, uplink_speed: 400G}
switch: {buffer: 16MiB}
jobs:
  - name: incast
    kind: incast
    hosts: h1,h[3-6],h[9-12]
    bytes: 20MB
  - name: victim
    start: 2ms
    flows:
      - {from: h16, to: h2, bytes: 20MB}
variants:
  PFC only: {nic.cc: none}
  DCQCN: {nic.cc: mlx5}
