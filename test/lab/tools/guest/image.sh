# Makes a guest's disk, kernel and initrd in $OUT, from the Debian system in $SYSTEM.
# $KUBERNETES and $OLD_KUBERNETES are versions; $NODE, $OLD_NODE and $CONTROL_PLANE are folders of their programs.
set -euo pipefail
export root=$OUT/root scratch=$OUT/scratch
mkdir "$scratch"
cp -a "$SYSTEM" "$root"

for step in configure packages containers initrd; do
  bash -euo pipefail "$RECIPE/$step.sh"
done

mv "$root"/boot/vmlinuz-* "$OUT/kernel"
mke2fs -q -t ext4 -E lazy_itable_init=0,lazy_journal_init=0 -d "$root" "$OUT/disk" 6G
rm -r "$root" "$scratch"
