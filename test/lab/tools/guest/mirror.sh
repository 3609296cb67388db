# Sourced. Finds the Debian mirror that this machine uses, and how its apt reaches it.
codename=$(source /etc/os-release && echo "$VERSION_CODENAME")
mirror=$(apt-get update --print-uris | sed -n "s|^'\(.*\)/dists/$codename/InRelease'.*|\1|p" | head -n 1)
[[ $mirror ]] || { echo "apt has no source for Debian $codename: add one to /etc/apt/sources.list" >&2 && exit 1; }
apt_options=$(apt-config dump Acquire::Check-Valid-Until Acquire::Check-Date Acquire::http Acquire::https; echo 'Acquire::Retries "3";')
