# Installs the kubelet, kubeadm and the network plugins as packages, which own the same paths as Kubernetes' own.
# They lack /etc/cni/net.d, which containerd then makes and watches.

# put PACKAGE PATH MODE takes the file from its input.
put() { install -D -m "$3" /dev/stdin "$scratch/$1$2"; }

put kubelet /usr/bin/kubelet 755 <"$NODE/kubelet"
put kubelet /var/lib/kubelet/.kubelet-keep 644 </dev/null
put kubelet /etc/kubernetes/manifests/.kubelet-keep 644 </dev/null
put kubelet /etc/default/kubelet 644 <<<KUBELET_EXTRA_ARGS=
put kubelet /usr/lib/systemd/system/kubelet.service 644 <<'END'
[Unit]
StartLimitIntervalSec=0
[Service]
ExecStart=/usr/bin/kubelet
Restart=always
RestartSec=10
[Install]
WantedBy=multi-user.target
END

put kubeadm /usr/bin/kubeadm 755 <"$NODE/kubeadm"
put kubeadm /usr/lib/systemd/system/kubelet.service.d/10-kubeadm.conf 644 <<'END'
[Service]
Environment="KUBELET_KUBECONFIG_ARGS=--bootstrap-kubeconfig=/etc/kubernetes/bootstrap-kubelet.conf --kubeconfig=/etc/kubernetes/kubelet.conf"
Environment="KUBELET_CONFIG_ARGS=--config=/var/lib/kubelet/config.yaml"
EnvironmentFile=-/var/lib/kubelet/kubeadm-flags.env
EnvironmentFile=-/etc/default/kubelet
ExecStart=
ExecStart=/usr/bin/kubelet $KUBELET_KUBECONFIG_ARGS $KUBELET_CONFIG_ARGS $KUBELET_KUBEADM_ARGS $KUBELET_EXTRA_ARGS
END

for plugin in bridge host-local loopback portmap; do
  put kubernetes-cni "/opt/cni/bin/$plugin" 755 <"$root/usr/lib/cni/$plugin"
done

for package in kubelet kubeadm kubernetes-cni; do
  printf '%s\n' "Package: $package" "Version: $KUBERNETES" 'Architecture: amd64' 'Maintainer: the lab' "Description: $package" |
    put $package /DEBIAN/control 644
  dpkg-deb -Znone --build "$scratch/$package" "$root/tmp/$package.deb"
  chroot "$root" dpkg --install /tmp/$package.deb
  rm "$root/tmp/$package.deb"
done

# A guest takes either release by linking its programs into /usr/bin.
releases=$root/usr/lib/kubernetes
install -D -t "$releases/v$OLD_KUBERNETES" "$OLD_NODE"/{kubelet,kubeadm}
mkdir "$releases/v$KUBERNETES"
ln "$root"/usr/bin/{kubelet,kubeadm} "$releases/v$KUBERNETES"
