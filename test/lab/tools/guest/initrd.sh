# Makes an initrd of busybox, init.sh and two drivers, which boots many times faster under emulation than Debian's.
dir=$scratch/initrd
install -D -t "$dir/bin" "$root/usr/bin/busybox"
install "$RECIPE/init.sh" "$dir/init"
mkdir "$dir"/{dev,modules,root}

release=$(basename "$root"/usr/lib/modules/*)
order=10
for module in $(chroot "$root" modprobe --set-version "$release" --show-depends --all virtio_pci virtio_blk virtio_net ext4 |
  awk '$1 == "insmod" && !seen[$2]++ {print $2}'); do
  chroot "$root" busybox xzcat "$module" >"$dir/modules/$order.ko"
  order=$((order + 1))
done
(cd "$dir" && find . | bin/busybox cpio -o -H newc) >"$OUT/initrd"
