# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# The boot after the crash: reads what that left, and then loads modules until it is killed.

# shellcheck source=/dev/null
. /kmapx/crash-lib.sh
await is_current
attempt journal sh -c 'journalctl -k -b -1 | kmapx decode --boot -1'
attempt check kmapx check vmcore
attempt joined kmapx decode vmcore
attempt joined-elf kmapx-elf --from vmcore -o joined.syms
attempt too-far kmapx modules --boot -2
sync

while :; do
	for name in kxt_spin_a kxt_spin_b kxt_fixture; do load $name; done
	rmmod kxt_spin_a kxt_spin_b kxt_fixture
done &
# In the middle of a write, and not of the first.
first=$(stat -c %i "$(kept_file)")
await sh -c "[ \$(stat -c %i $(kept_file)) != $first ]"
is_writing() {
	[ "$(find /var/lib/kmapx -name '.kmapx-*' -size +100k)" ]
}

# Leaves the keeper stopped, if it is still writing by then.
catch_writing() {
	is_writing || return
	killall -STOP kmapx
	is_writing && return
	killall -CONT kmapx
	return 1
}

await catch_writing
echo "ready to be killed"
wait
