# Each packet carries 82 bytes of headers and gap, so 400G gives 392.1 Gb/s at MTU 4096 and 370.3 at 1024.
version: 1
title: One flow at line rate
topology: {kind: star, hosts: 2, speed: 400G, delay: 10ns}
jobs:
  - flows:
      - {from: h1, to: h2, bytes: 1GiB}
variants:
  MTU 4096: {nic.mtu: 4096}
  MTU 1024: {nic.mtu: 1024}
