# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Has perf watch variables, with the events that "kmapx breakpoint" gives.

# watch NAME COMMAND ARGUMENT...: records the writes to the variable while the command runs.
watch() {
	local name="$1" command="$2"
	shift 2
	kmapx breakpoint "$@" >"$name.event"
	perf record --no-buildid --no-bpf-event --synth=no -o "$name.data" -e "$(cat "$name.event")" -c 1 -a -- sh -c "$command"
}

use_extra perf
load kmapx
cat "$TABLES/snapshot" >snapshot
watch swappiness "for n in 1 2 3; do echo \$n >/proc/sys/vm/swappiness; done" vm_swappiness
watch hostname 'hostname kmapx' 'init_uts_ns.name.nodename[2]'
watch forks 'taskset 1 sh -c "(:); (:)"; taskset 2 sh -c "(:); (:)"' --cpu 1 process_counts
attempt no-cpu kmapx breakpoint process_counts
attempt no-member kmapx breakpoint init_task.nothing
attempt past-end kmapx breakpoint 'init_task.comm[16]'
