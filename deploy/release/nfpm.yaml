# The .deb and .rpm. deploy/release sets the variables.
name: rocectl
version: ${VERSION}
arch: ${ARCH}
section: admin
maintainer: The rocectl authors
license: Apache-2.0
description: |
  Find, explain and fix the faults of RoCEv2 GPU clusters
  rocectl reads hosts, switches and NCCL into one model, names the cause of a
  slow job, repairs hosts, gates nodes and exports Prometheus metrics.
suggests: [lldpd]
contents:
  - {src: "${STAGE}/bin/rocectl", dst: /usr/bin/rocectl, expand: true}
  - {src: "${STAGE}/share", dst: /usr/share, expand: true}
  - {src: "${STAGE}/lib/systemd", dst: /usr/lib/systemd, expand: true}
  - {src: "${STAGE}/etc/default/rocectl", dst: /etc/default/rocectl, type: config|noreplace, expand: true}
  - {dst: /etc/rocectl, type: dir}
  - {src: /usr/share/zsh/site-functions/_rocectl, dst: /usr/share/zsh/vendor-completions/_rocectl, type: symlink, packager: deb, file_info: {mode: 0777}}
