#!/bin/bash
# Unpack Debian 13's 32-bit Arm MicroPython and its libraries into a folder, to run under qemu-arm.
# apt works on a private state with the system's own mirror, so nothing is installed.
set -euo pipefail
root=$(realpath -m "${1:?usage: arm_root.sh FOLDER}")
state=$(mktemp -d)
trap 'rm -rf "$state"' EXIT
chmod 755 "$state"
mkdir -p "$state"/{lists/partial,cache,parts,debs}
touch "$state/status"

mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | sed -n 1p)
: "${mirror:?apt knows no Debian mirror: run apt-get update, on Debian}"
keyring=/usr/share/keyrings/debian-archive-keyring.gpg
echo "deb [arch=armhf signed-by=$keyring] $mirror trixie main" >"$state/sources.list"
options=(-qq -o APT::Architecture=armhf -o APT::Architectures=armhf -o APT::Sandbox::User="$(id -un)"
    -o Dir::Etc::sourcelist="$state/sources.list" -o Dir::Etc::sourceparts="$state/parts"
    -o Dir::State::lists="$state/lists" -o Dir::State::status="$state/status"
    -o Dir::Cache="$state/cache")

cd "$state/debs"
apt-get "${options[@]}" update
apt-get "${options[@]}" download micropython libc6 libffi8 libgcc-s1 \
    libmbedcrypto16 libmbedtls21 libmbedx509-7
for package in *.deb; do dpkg -x "$package" "$state/root"; done
ln -s usr/lib "$state/root/lib"
mkdir -p "$(dirname "$root")"
mv -T "$state/root" "$root"
