# Prints which of perftest's options for GPU memory this host has. On a host with Data Direct it also prints
# the PCI functions that tell which GPU belongs to which NIC.
help=$("$perftest" --help 2>&1)
case $help in *--report_gbits*) echo "@options" $(echo "$help" | grep -o -e --use_cuda_dmabuf -e --use_data_direct) ;; esac

# The Data Direct function of a ConnectX-8 is 15b3:2100 (kernel-boot/rdma_topo in rdma-core).
grep -qsx 0x2100 "$sys"/bus/pci/devices/*/device || exit 0
vpd() { od -An -v -tx1 "$1/vpd" 2>/dev/null | tr -d ' \n'; }
for function in "$sys"/bus/pci/devices/*; do
	case $(cat "$function/vendor"):$(cat "$function/device"):$(cat "$function/class") in
	0x15b3:0x2100:*) echo "@dma $(readlink -f "$function") $(vpd "$function")" ;;
	0x10de:*:0x03*) echo "@gpu $(readlink -f "$function")" ;;
	esac
done
for hca in "$sys"/class/infiniband/*; do
	function=$hca/device
	[ ! -e "$function/physfn" ] || function=$function/physfn
	if grep -qsx 0x1023 "$function/device"; then echo "@nic ${hca##*/} $(vpd "$function")"; fi
done
