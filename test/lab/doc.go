// Package lab tests rocectl on a real RDMA kernel: two QEMU guests with Soft-RoCE, sshd and lldpd,
// cabled to a bridge that stands for their switch, in a network namespace with no way out.
//
// It needs root and what install.sh installs:
//
//	test/lab/install.sh
//	go test -tags lab ./test/lab/
//
// A test calls Use for the guests, or StartSlurm for a scheduler. Tests share the guests, so none is parallel.
package lab
