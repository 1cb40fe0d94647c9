# 2,048 GPUs: 8 units of 32 hosts, each with 8 NICs of 400G; 64 leaves with 16 uplinks of 800G.
version: 1
title: A 512-GPU all-reduce on a 2,048-GPU fabric
profile: spectrum-x
topology: {kind: rail, units: 8, hosts: 32, rails: 8, spines: 16, speed: 400G, uplink_speed: 800G, delay: 500ns}
jobs:
  - kind: allreduce
    hosts: su[3-4]-n[01-32]
    bytes: 256MiB
