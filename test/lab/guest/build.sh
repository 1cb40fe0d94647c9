#!/bin/sh
# build.sh KERNEL OUT makes OUT/initrd and OUT/memdcb.ko for the kernel unpacked at KERNEL.
set -eu
kernel=$1 out=$2 here=$(dirname "$0")
release=$(ls "$kernel/lib/modules")

mkdir -p "$out/module" "$out/tree/modules"
cp "$here/memdcb.c" "$out/module"
echo 'obj-m := memdcb.o' >"$out/module/Kbuild"
make -s -C "$kernel/usr/src/linux-headers-$release" M="$out/module" modules
mv "$out/module/memdcb.ko" "$out"

# What it takes to mount the root, numbered in the order of loading.
n=10
for module in $(modprobe -d "$kernel" -S "$release" -D -a virtio_pci virtio_net 9pnet_virtio 9p overlay | cut -d' ' -f2); do
	[ -e "$out/tree/modules/"??"-${module##*/}" ] || cp "$module" "$out/tree/modules/$n-${module##*/}"
	n=$((n + 1))
done
cp /bin/busybox "$here/init" "$out/tree"
(cd "$out/tree" && find . | cpio --quiet -o -H newc) >"$out/initrd.new"
rm -r "$out/module" "$out/tree"
mv "$out/initrd.new" "$out/initrd"
