# One all-to-all on four kinds of fabric, each with three uplinks for four hosts.
# In spectrum-x, Swift stands in for NVIDIA's control law, which is not public.
version: 1
title: Lossless, lossy, InfiniBand-style and Spectrum-X-style fabrics
topology: {kind: rail, units: 2, hosts: 4, rails: 4, spines: 3, speed: 400G}
jobs:
  - {kind: alltoall, bytes: 16MiB, cross_rail: true}
seeds: 3
sweep:
  profile: [lossless, lossy, infiniband, spectrum-x]
