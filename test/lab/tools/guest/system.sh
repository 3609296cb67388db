# Installs Debian 13 with the packages that it is given into $OUT/root. mmdebstrap starts none of their services.
set -euo pipefail
source "$RECIPE/mirror.sh"

# The image brings an initrd of its own, so the kernel's hooks are left out, with whatever else only takes room.
excluded=(/{etc,usr/share}/kernel/postinst.d /usr/share/{doc,man,locale})
IFS=,
mmdebstrap --mode=root --variant=apt --include="$*" --aptopt="$apt_options" \
  --dpkgopt="$(printf 'path-exclude=%s/*\n' "${excluded[@]}")" --dpkgopt=force-unsafe-io \
  trixie "$OUT/root" "$mirror"
