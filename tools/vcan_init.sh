#!/busybox sh
# The first process of the guest that tools/vcan.py boots.
# /plan sets `engine`, `exchange`, and as arguments the folders that may be written.
set -e
. /plan
/busybox mkdir /bin
/busybox --install /bin
export PATH=/bin
trap 'sync; poweroff -f' EXIT
for module in /modules/*; do insmod "$module"; done

# The host's files, under a layer that takes every write and is then forgotten.
mkdir /host /layer /guest
mount -t tmpfs tmpfs /layer
mkdir /layer/upper /layer/work
if [ "$engine" = uml ]; then
    mount -t hostfs -o ro none /host
else
    mount -t 9p -o ro,trans=virtio,msize=512000,cache=loose host /host
fi
mount -t overlay -o lowerdir=/host,upperdir=/layer/upper,workdir=/layer/work overlay /guest

mount -t proc proc /guest/proc
mount -t sysfs sysfs /guest/sys
mount -t devtmpfs devtmpfs /guest/dev
mkdir /guest/dev/pts /guest/dev/shm
mount -t devpts devpts /guest/dev/pts
ln -s /proc/self/fd /guest/dev/fd

count=0
for folder; do
    if [ "$engine" = uml ]; then
        mount -t hostfs -o "$folder" none "/guest$folder"
    else
        mount -t 9p -o trans=virtio,msize=512000 "share$count" "/guest$folder"
    fi
    count=$((count + 1))
done

ip link set lo up
for channel in vcan0 vcan1; do
    ip link add "$channel" type vcan
    ip link set "$channel" up
done

cd "/guest$exchange"
chroot /guest /bin/sh -c ": >'$exchange/started'" # shows that the host's programs run here
status=0
chroot /guest /bin/sh "$exchange/job" </guest/dev/null >>stdout 2>>stderr || status=$?
echo "$status" >status
