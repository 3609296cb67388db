# Unpacks containerd 2 into $OUT/usr/bin. Debian 13 has 1.7, so it comes from Debian 14.
set -euo pipefail
source "$RECIPE/mirror.sh"

mkdir -p "$OUT/apt/lists/partial"
cd "$OUT/apt"
echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror forky main" >sources.list
private=(-qq -o Dir::Etc::SourceList="$PWD/sources.list" -o Dir::Etc::SourceParts=- -o Dir::State::lists="$PWD/lists" -o Dir::Cache="$PWD")
apt-get "${private[@]}" update
apt-get "${private[@]}" download containerd/forky
dpkg --extract containerd_2.*.deb "$OUT"
rm -r "$OUT/apt"
