# A training job shares its spine with a tenant whose senders ignore congestion and all write to one host.
# In one class, their pauses stop the training too. In a class and queue of their own, they do not.
version: 1
title: A noisy neighbour, with and without isolation
topology: {kind: leaf-spine, leaves: 2, hosts: 8, spines: 1, speed: 100G, uplink_speed: 800G}
switch: {pfc: "3,4", buffer: 16MiB}
nic: {pfc: "3,4"}
overrides:
  - nodes: h[5-8],h[13-16]
    nic: {cc: none}
jobs:
  - name: training
    kind: allreduce
    hosts: h1,h9,h2,h10,h3,h11,h4,h12
    bytes: 1MiB
    steps: 3
    compute: 500us
  - name: neighbour
    kind: incast
    hosts: h[5-8],h[13-16]
    bytes: 2MB
    background: true
variants:
  alone: {jobs.1.start: 1s}
  same class: {}
  own class: {jobs.1.dscp: 34}
