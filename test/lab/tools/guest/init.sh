#!/bin/busybox sh
# A guest's first process. It gives the guest its identity and its network, and hands over to systemd.
# The kernel's command line sets NAME, ADDRESS, GATEWAY, MACHINE_ID, and in base64 HOST_KEY and CLIENT_KEY.
set -e
for module in /modules/*; do busybox insmod "$module"; done
busybox mount -t devtmpfs dev /dev
busybox mount -t ext4 /dev/vda /root

if [ ! -e /root/etc/hostname ]; then
  echo "$NAME" >/root/etc/hostname
  echo "$MACHINE_ID" >/root/etc/machine-id
  printf '127.0.0.1 localhost\n%s %s\n' "$ADDRESS" "$NAME" >/root/etc/hosts
  echo "$CLIENT_KEY" | busybox base64 -d >/root/etc/ssh/authorized_keys
  (umask 077 && echo "$HOST_KEY" | busybox base64 -d >/root/etc/ssh/host_key)
fi

busybox ip link set eth0 up
busybox ip address add "$ADDRESS/16" dev eth0
busybox ip route add default via "$GATEWAY"

exec busybox env -i /bin/busybox switch_root /root /usr/lib/systemd/systemd
