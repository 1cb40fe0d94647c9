# h1's NIC stops draining for 50 ms and pauses its switch without end. The pause spreads to the trunk and
# stops a flow that has nothing to do with h1. The watchdog drops what is bound for h1 and frees the rest.
# Its times are far shorter than a switch's 100 to 400 ms, to keep the example brief.
version: 1
title: A pause storm, with and without the watchdog
topology: {kind: line, switches: 2, hosts: 2, speed: 100G}
switch: {buffer: 8MiB}
overrides:
  - nodes: h1
    nic:
      stall: {at: 100us, for: 50ms}
jobs:
  - name: to the stalled host
    flows:
      - {from: h3, to: h1, bytes: 20MB}
  - name: bystander
    start: 1ms
    flows:
      - {from: h4, to: h2, bytes: 20MB}
variants:
  no watchdog: {}
  watchdog:
    switch.watchdog: {detect: 2ms, restore: 10ms}
