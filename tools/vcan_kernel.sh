#!/bin/bash
# Unpack a Debian kernel, its modules and busybox into a folder, for tools/vcan.py to boot.
# Nothing is installed, and it needs no root.
set -euo pipefail
usage="usage: vcan_kernel.sh uml|qemu FOLDER"
engine=${1:?$usage}
folder=$(realpath -m "${2:?$usage}")
PATH=$PATH:/usr/sbin:/sbin

# Links, raw sockets, and a root that forgets what is written to it.
wanted=(vcan can-raw overlay)
if [ "$engine" = uml ]; then
    package=user-mode-linux
    wanted+=(hostfs)
else
    package=$(apt-cache depends linux-image-amd64 | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
    wanted+=(virtio_pci 9pnet_virtio 9p)
fi

hash depmod modprobe # from kmod
mkdir -p "$(dirname "$folder")"
work=$(mktemp -d "$folder.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get -qq -o APT::Sandbox::User="$(id -un)" download \
    "${package:?apt knows no kernel: run apt-get update, on Debian for x86-64}" busybox-static
for archive in *.deb; do dpkg -x "$archive" all; done

mkdir -p kept/modules all/lib
if [ "$engine" = uml ]; then
    mv all/usr/bin/linux.uml kept/kernel
    mv all/usr/lib/uml/modules all/lib/
else
    mv all/boot/vmlinuz-* kept/kernel
fi
find all -type f -name busybox -executable -exec mv {} kept/ \;

# Keep only the wanted modules and what they need, numbered in the order in which they load.
version=$(ls all/lib/modules)
depmod --basedir all "$version"
modprobe --config /dev/null --dirname all --set-version "$version" --show-depends --all "${wanted[@]}" |
    awk '$1 == "insmod" && !seen[$2]++ { print 10 + NR, $2 }' |
    while read -r place module; do cp "$module" "kept/modules/$place-${module##*/}"; done
mv -T kept "$folder"
