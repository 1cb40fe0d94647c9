# One all-to-all on four kinds of fabric. In spectrum-x, Swift stands in for NVIDIA's control law, which is not public.
version: 1
title: Lossless, lossy, InfiniBand-style and Spectrum-X-style fabrics
topology: {kind: rail, units: 2, hosts: 4, rails: 4, spines: 4, speed: 400G}
jobs:
  - {kind: alltoall, bytes: 32MiB}
seeds: 3
sweep:
  profile: [lossless, lossy, infiniband, spectrum-x]
