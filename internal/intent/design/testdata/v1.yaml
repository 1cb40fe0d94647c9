version: 1
profile: lossless
qos:
  marked_by: host
  roce: {dscp: 26, priority: 3}
  cnp: {dscp: 48, priority: 6}
  ecn: {min: 200000, max: 2MB, probability: 50}
  dcqcn: {rpg_ai_rate: 10}
  adaptive_routing: false
mtu: 9000
hosts:
  - names: su[1-2]-n[01-02]
    rails: mlx5_[0-1]
    speed: 400G
  - names: [store1, store2]
    rails: eth2,0000:1a:00.0
    profile: lossy
    qos: {marked_by: job, roce: {dscp: 40}}
    mtu: 4200
switches:
  - names: l[1-6],spine[1-2]
    os: cumulus
    ports: swp[1-64]
cabling:
  hosts_per_unit: 2
  leaves: l[1-6]
  spines: spine[1-2]
  uplinks: 2
  oversubscription: 1.5
waivers:
  - {rule: firmware-mixed, where: "su2-n[01-02]", reason: rolling upgrade, until: 2027-02-01}
