# Every flow goes two switches clockwise, so each switch's buffer waits for the next one's.
# The first variant ends with a report of the cycle, and exit status 1.
version: 1
title: A PFC deadlock
topology: {kind: ring, switches: 5, hosts: 1, speed: 100G}
switch: {buffer: 2MiB}
nic: {cc: none}
jobs:
  - bytes: 5MB
    flows:
      - {from: h1, to: h3}
      - {from: h2, to: h4}
      - {from: h3, to: h5}
      - {from: h4, to: h1}
      - {from: h5, to: h2}
variants:
  no watchdog: {}
  watchdog:
    switch.watchdog: {detect: 2ms, restore: 100us}
