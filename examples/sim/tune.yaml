# For `rocectl tune`: the default marking curve and the firmware's DCQCN, on 400G links with half as many
# uplinks as hosts. Each variant is a workload, and the search must serve both.
version: 1
title: Default ECN and DCQCN on an oversubscribed 400G fabric
topology: {kind: leaf-spine, leaves: 2, hosts: 8, spines: 4, speed: 400G}
switch:
  ecn: {min: 150KB, max: 1500KB, probability: 100}
variants:
  alltoall:
    jobs: [{kind: alltoall, bytes: 32MiB, qps: 2}]
  permutation:
    jobs: [{kind: permutation, bytes: 16MiB, qps: 8}]
