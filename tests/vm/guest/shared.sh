# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Runs the scripts that PARTS names, one after another. Each has a /out and a /tmp of its own.
# The next finds kmapx and the fixtures unloaded; the kernel's own modules stay.

logged=0
for part in $(echo "$PARTS" | tr , ' '); do
	echo "$(cut -d ' ' -f 1 /proc/uptime): $part.sh" >&2
	mkdir "$part"
	mount --bind "/out/$part" /out
	mount -t tmpfs none /tmp
	(cd /out && sh -ec ". /kmapx/lib.sh; . /kmapx/${part%.*}.sh")
	umount -l /out /tmp
	# A livepatch that is in force can't be unloaded.
	grep -Eo '^(kxt_[^ ]*|kmapx) ' /proc/modules | grep -v livepatch | xargs -r rmmod
	rm -rf /run/kmapx
	echo 0 >/proc/sys/kernel/kptr_restrict
	dmesg | tail -n +$((logged + 1)) >"$part/dmesg"
	logged=$((logged + $(wc -l <"$part/dmesg")))
done
