# Every step only reads. Steps go from the cheapest and most often decisive to the most laborious.
- name: slow
  aliases: [slow job, slow training, slowness, low bandwidth, low busbw, straggler, poor performance]
  summary: The job runs, but its collectives take longer than they did.
  text: Every rank waits for the slowest, so one NIC can slow them all. Run each check on every host of the job, and look for the host that differs. Leave a failing job running, as its counters are the evidence.
  steps:
    - {check: Rule out the GPUs. A throttled one looks like a slow network., command: "nvidia-smi --query-gpu=index,clocks.sm,clocks_throttle_reasons.active --format=csv"}
    - {check: See that the job uses RDMA and GPUDirect on the NICs that you expect., command: "grep -E 'NET/IB|Using network|GDRDMA' JOB_LOG"}
    - {check: Compare link state and rate., command: ibstat}
    - {check: Look for a PCIe link that came up narrow or slow., command: "grep . /sys/class/infiniband/*/device/{current,max}_link_{speed,width}"}
    - {check: Compare the RDMA MTU., command: "ibv_devinfo | grep -E 'hca_id|active_mtu'"}
    - {check: "Compare trust, the DSCP map and PFC.", command: mlnx_qos -i NETDEV}
    - {check: Compare the forced traffic class. The file exists only with OFED., command: "grep . /sys/class/infiniband/*/tc/1/traffic_class"}
    - {check: "Under load, see which priority carries the bytes, and whether pauses or CRC errors rise.", command: ethtool -S NETDEV; sleep 10; ethtool -S NETDEV}
    - {check: See whether retransmissions rise., command: rdma statistic show; sleep 10; rdma statistic show}
  see: [noisy, gpu-throttled, link-speed, pcie-degraded, qos-tos, qos-trust, traffic-wrong-priority, bandwidth-low]
- name: noisy
  aliases: [jitter, unstable, variance, erratic, fluctuating, intermittent, noisy bandwidth, packet loss, retransmits, retransmissions]
  summary: Bandwidth swings from step to step, while a test between two hosts reaches line rate.
  text: Two hosts cannot fill a queue, so a pair test passes whatever the QoS. Swings under many senders point to loss when queues fill, or to flows that share an uplink.
  steps:
    - {check: Look for rising sequence errors and timeouts. Peers of the faulty host show them too., command: rdma statistic show; sleep 10; rdma statistic show}
    - {check: Find the host whose bytes leave in another priority than its peers'., command: ethtool -S NETDEV | grep prio; sleep 10; ethtool -S NETDEV | grep prio}
    - {check: Compare its trust and PFC with theirs., command: mlnx_qos -i NETDEV}
    - {check: Compare its marking. A reimaged host often has none., command: "grep . /sys/class/infiniband/*/tc/1/traffic_class; env | grep NCCL"}
    - {check: Rule out a bad cable., command: "ethtool -S NETDEV | grep -E 'crc|symbol_err|link_down'"}
    - {check: "If the hosts are alike, read drops and uplink use on the switches. On Cumulus Linux:", command: nv show interface qos-roce-counters}
  see: [slow, traffic-loss, traffic-wrong-priority, qos-trust, pfc-off, ecn-off, ecmp-imbalance]
- name: hang
  aliases: [hangs, hung, stuck, freeze, frozen, stall, no progress]
  signs: [Watchdog caught collective operation timeout]
  summary: The job makes no progress, and NCCL reports nothing.
  text: A framework's watchdog fires on the ranks that waited, not on the one at fault. A rank that crashed or called another collective hangs the rest with a healthy network.
  steps:
    - {check: Find the first error on any rank., command: "grep -m 5 -E 'NCCL WARN|Traceback|out of memory' JOB_LOG"}
    - {check: "If no rank finished starting, check that all chose a bootstrap interface that the others reach.", command: "grep -E 'Bootstrap|Init COMPLETE' JOB_LOG"}
    - {check: Look for a port that is down., command: rdma link show}
    - {check: Check that each host has a routable v2 GID at the index in use., command: show_gids}
    - {check: "If small messages pass and large ones hang, compare host MTUs with every switch port's.", command: ip link show}
    - {check: See whether timeouts rise with nothing received., command: rdma statistic show; sleep 10; rdma statistic show}
    - {check: See whether a port is paused all the time., command: ethtool -S NETDEV | grep pause; sleep 10; ethtool -S NETDEV | grep pause}
  see: [timeout, pause storm, mtu-path, nccl-gid, pause-deadlock, NCCL_SOCKET_IFNAME]
- name: timeout
  aliases: [timeouts, timed out, time out, retry exceeded, job fails]
  summary: A queue pair used up its retries, and the job failed with status 12.
  text: A failure at the first message points to addresses or MTU; one after hours points to a link, a dead peer or long pauses. A longer NCCL_IB_TIMEOUT rides out a brief outage and cures nothing else.
  steps:
    - {check: "Find the first failure and its two GIDs. Those with status 5 only follow it.", command: "grep -m 5 'Got completion' JOB_LOG"}
    - {check: Check that the peer is alive and its port up., command: rdma link show}
    - {check: "On both ends, check that the GID in use is v2 and not link-local.", command: show_gids}
    - {check: Check that there is a route between the two addresses., command: ip route get REMOTE_ADDRESS from LOCAL_ADDRESS}
    - {check: Compare host MTUs with every switch port's. Nothing discovers a small hop., command: ip link show}
    - {check: "Look for flaps, damaged frames and long pauses.", command: "ethtool -S NETDEV | grep -E 'link_down|crc|pause'"}
  see: [status 12, NCCL_IB_TIMEOUT, nccl-gid, addr-unreachable, mtu-path, link-flap]
- name: pause storm
  aliases: [pfc storm, storm, congestion spreading, deadlock]
  summary: One receiver stops draining and keeps sending pauses, which spread through the switches to hosts that never talk to it.
  text: The culprit sends pauses; its victims receive them. Some pauses under load are healthy. Turning PFC off swaps the storm for loss, and takes an mlx5 link down and up.
  steps:
    - {check: "Find the host whose tx pause duration rises by nearly a million microseconds a second.", command: ethtool -S NETDEV | grep pause; sleep 10; ethtool -S NETDEV | grep pause}
    - {check: "On it, see whether the NIC stalled on PCIe.", command: "ethtool -S NETDEV | grep -E 'pause_storm|pci_stalled'"}
    - {check: Check its PCIe link., command: "grep . /sys/class/infiniband/*/device/{current,max}_link_{speed,width}"}
    - {check: See whether its storm prevention is on., command: ethtool --get-tunable NETDEV pfc-prevention-tout}
    - {check: Find its switch port., command: lldpctl}
    - {check: "See whether the switch's watchdog is on there. On Cumulus Linux:", command: nv show interface PORT qos pfc-watchdog}
  see: [PFC, pause-storm, pause-heavy, pfc-watchdog, pause-deadlock]
- name: socket fallback
  aliases: [socket, sockets, tcp, tcp fallback, fallback, no rdma]
  signs: [Using network Socket, "NET/IB : No device found", Failed to open libibverbs, via NET/Socket, "NET/Socket : Using"]
  summary: NCCL found no RDMA device and carries on over TCP, many times slower and with no error.
  text: Run the checks where the job runs, inside its container. NCCL_NET=IB makes the next such job fail at once.
  steps:
    - {check: See what NCCL tried. It needs NCCL_DEBUG=INFO., command: "grep -E 'NET/|Using network|libibverbs' JOB_LOG"}
    - {check: "Look for NCCL_IB_DISABLE, NCCL_NET, or an NCCL_IB_HCA that matches nothing.", command: env | grep NCCL; cat /etc/nccl.conf}
    - {check: Check that the verbs library is installed., command: ldconfig -p | grep libibverbs}
    - {check: Check that the devices were passed in., command: ls -l /dev/infiniband}
    - {check: Check that a port is active. NCCL skips the others silently., command: ibv_devinfo}
  see: [nccl-socket, nccl-hca, NCCL_NET, NCCL_IB_HCA, NCCL_IB_DISABLE]
