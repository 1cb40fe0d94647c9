# Completion statuses are those of enum ib_wc_status. An alias "vendor N" is the mlx5 code that comes with one.
- name: status 0
  aliases: [IBV_WC_SUCCESS]
  summary: Success.
- name: status 1
  aliases: [IBV_WC_LOC_LEN_ERR]
  signs: [local length error]
  summary: Local length error. A message did not fit the buffer posted for it.
  text: Between unlike hosts, compare the RDMA MTU and the NCCL version of the two ends.
  see: [mtu-mismatch, nccl-mismatch]
- name: status 2
  aliases: [IBV_WC_LOC_QP_OP_ERR]
  signs: [local QP operation error]
  summary: The local NIC found a request that its queue pair cannot carry out. Suspect the software or firmware, not the fabric.
- name: status 4
  aliases: [IBV_WC_LOC_PROT_ERR, vendor 81]
  signs: [local protection error]
  summary: Local protection error. The NIC could not use the memory that a request named.
  text: With GPUDirect the cause is often ACS on a PCIe switch between GPU and NIC. Reports give vendor code 81 (0x51) for it on mlx5.
  see: [ACS, pcie-acs, GPUDirect]
- name: status 5
  aliases: [IBV_WC_WR_FLUSH_ERR, vendor 249]
  signs: [Work Request Flushed Error]
  summary: A request was flushed because its queue pair had already failed.
  text: It is never the cause. Find the earliest completion with another status, on any rank. Reports give vendor code 249 (0xf9) for it on mlx5.
  see: [status 12]
- name: status 6
  aliases: [IBV_WC_MW_BIND_ERR]
  summary: A memory window could not be bound. It is a fault of the application.
- name: status 7
  aliases: [IBV_WC_BAD_RESP_ERR]
  signs: [bad response error]
  summary: The peer answered with an opcode that does not fit the request.
- name: status 8
  aliases: [IBV_WC_LOC_ACCESS_ERR]
  signs: [local access error]
  summary: An incoming write with immediate data broke the protection of local memory.
- name: status 9
  aliases: [IBV_WC_REM_INV_REQ_ERR]
  signs: [remote invalid request error]
  summary: The peer called the request invalid.
  text: Compare the RDMA MTU of the two ends, and read the peer's own log.
  see: [mtu-mismatch]
- name: status 10
  aliases: [IBV_WC_REM_ACCESS_ERR]
  signs: [remote access error]
  summary: The peer refused the memory key, address or length of a read or write.
  text: The packet arrived, so the path works. The peer may have freed the memory or be shutting down.
- name: status 11
  aliases: [IBV_WC_REM_OP_ERR]
  signs: [remote operation error]
  summary: The peer accepted the request and could not complete it. The cause is in the peer's log.
- name: status 12
  aliases: [IBV_WC_RETRY_EXC_ERR, vendor 129]
  signs: [transport retry counter exceeded]
  summary: Retries ran out. The sender sent a packet again and again, and heard no answer.
  text: |
    One lost packet does not do this. The usual causes are a wrong GID, no route between the two addresses, a hop with a small MTU, a link that went down, and a peer that died.
    In NCCL's line, the peer's address is that of its TCP socket, and opcode and length are garbage; go by the two GIDs. Reports give vendor code 129 (0x81) on mlx5 and 10 (0xa) on Broadcom.
  see: [timeout, NCCL_IB_TIMEOUT, nccl-gid, addr-unreachable, mtu-path]
- name: status 13
  aliases: [IBV_WC_RNR_RETRY_EXC_ERR, rnr]
  signs: [RNR retry counter exceeded]
  summary: The peer kept answering that it had no receive posted. Its application is stalled; the network delivered every packet.
  see: [out_of_buffer]
- name: status 16
  aliases: [IBV_WC_REM_ABORT_ERR]
  summary: The peer aborted the operation.
- name: status 19
  aliases: [IBV_WC_FATAL_ERR]
  summary: The NIC had a fatal error. Read the kernel's log.
- name: status 20
  aliases: [IBV_WC_RESP_TIMEOUT_ERR]
  summary: A response did not come in time. A connection whose retries run out gives status 12 instead.
- name: status 21
  aliases: [IBV_WC_GENERAL_ERR]
  summary: An error with no status of its own. Read the vendor code and the kernel's log.
- name: rare statuses
  aliases: [status 3, status 14, status 15, status 17, status 18, IBV_WC_LOC_EEC_OP_ERR, IBV_WC_LOC_RDD_VIOL_ERR, IBV_WC_REM_INV_RD_REQ_ERR, IBV_WC_INV_EECN_ERR, IBV_WC_INV_EEC_STATE_ERR]
  summary: Statuses 3, 14, 15, 17 and 18 belong to InfiniBand's reliable datagram service, which NCCL does not use.
- name: ibv_modify_qp
  aliases: [error 110, errno 110, error 22, errno 22]
  signs: [ibv_modify_qp, Failed to modify QP]
  summary: A queue pair could not be connected. No RDMA packet has been sent yet.
  text: |
    Connection timed out (110): the kernel could not resolve the next hop's MAC address. Check the route between the two GIDs, and ARP.
    Invalid argument (22): most often the GID index names an empty slot, or one end is InfiniBand and the other RoCE.
  see: [GID, nccl-gid, addr-unreachable, link-layer]
- name: ibv_reg_mr
  signs: [ibv_reg_mr, ibv_reg_mr_iova2, ibv_create_cq, ibv_create_qp, Couldn't allocate MR]
  summary: Memory could not be pinned for the NIC.
  text: With "Cannot allocate memory", read the limit on locked memory in /proc/PID/limits of the job itself, as a container or batch daemon does not inherit your shell's. For GPU memory, check that nvidia_peermem or DMA-BUF is available.
  see: [memlock, GPUDirect]
- name: ncclRemoteError
  aliases: [ncclSystemError, ncclInternalError]
  signs: [ncclRemoteError, ncclSystemError, ncclInternalError, unhandled system error, remote process exited]
  summary: NCCL's general results. They say that something failed, not what.
  text: Find the first NCCL WARN line on any rank; run with NCCL_DEBUG=WARN or INFO if there is none. A remote error is often reported by the healthy ranks after another has died.
  see: [hang, timeout, nccl-error]
