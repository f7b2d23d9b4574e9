#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# bats file_tags=amd64-6_1,amd64-6_12,amd64-7_3,amd64-6_12-ubuntu24,amd64-5_10-ubuntu22,amd64-6_12-rhel9,amd64-6_12-cachyos
# gdb on QEMU's stub, with its backtraces held to the kernel's own unwinder.

load guest

setup_file() {
	local dir=$BATS_FILE_TMPDIR guest
	export OUT=$BUILD/out/stub
	rm -rf "$OUT"
	GUEST_RESULTS_LINK=$dir/results GUEST_QEMU_ARGS="-gdb unix:$dir/socket,server=on,wait=off" \
		"$VM/rig" run "$KERNEL" "$VM/guest/stub.sh" "$OUT" 3>&- &
	guest=$!
	until grep -qs 'ready for gdb' "$OUT/console.log"; do
		kill -0 $guest
		sleep 1
	done
	tar -xf "$dir/results" -C "$OUT" stub.syms
	cat >"$dir/commands" <<-'END'
		set {int}&edge_ms = 1
		break *kxt_stop
		set $stops = 0
		while 1
			continue
			# Each stop lies one instruction farther into kxt_stop, up to its return.
			set $i = $stops++ % 8
			while $i-- && *(unsigned char *)$pc != 0xc3 && *(unsigned char *)$pc != 0xe9
				stepi
			end
			echo stop\n
			backtrace
			frame apply all -q printf "gdb %lx\n", $pc
			set $i = 0
			while $i < *(long *)&kxt_depth
				printf "kernel %lx\n", ((long *)&kxt_trace)[$i++]
			end
		end
	END
	# It ends in an error when the guest does.
	timeout 600 gdb-multiarch -nx -batch -ex "target remote $dir/socket" -x "$dir/commands" "$OUT/stub.syms" >"$OUT/gdb" 2>&1 || true
	wait $guest
}

# Both start in kxt_record, at different calls. gdb may end with a frame in user space.
# Below the first CPU's idle loop it stops early, at init code that has been unmapped.
# The kernel's frame-pointer unwinder misses the caller of a function that was interrupted
# outside its frame, so there gdb may have one frame more.
@test "at 20 or more stops, gdb has the same frames as the kernel" {
	bigawk -v pointers="$(has_config UNWINDER_FRAME_POINTER && echo 1)" 'function judge() {
			if (stops && theirs && ours == theirs)
				same++
			else if (pointers && interrupted && less_one == theirs)
				return
			else if (stops && !(freed && index(theirs, ours) == 1))
				complain("gdb:   " ours "\nkernel:" theirs)
		}
		$1 == "stop" { judge(); stops++; ours = theirs = less_one = ""; g = k = freed = interrupted = 0 }
		/^#.*<signal handler called>/ { interrupted = substr($1, 2) + 1 }
		/^Backtrace stopped: Cannot access memory/ { freed = 1 }
		$1 == "gdb" && ++g > 2 && $2 ~ /^ffff/ { ours = ours " " $2; if (g != interrupted + 2) less_one = less_one " " $2 }
		$1 == "kernel" && ++k > 1 { theirs = theirs " " $2 }
		END { if (g) judge(); print same, "of", stops; verdict(same >= 20) }' gdb
}

@test "they go through an interrupt, through another module, and down to the system call entry" {
	grep -q '^#.* in kxt_run ' gdb
	grep -q '^#.*<signal handler called>' gdb
	grep -Eq '^#.* in kxt_a_(hot|cold) ' gdb
	grep -A 1 '^#.* in entry_SYSCALL_64' gdb | grep -v '^--' | awk 'NR % 2 == 0 && $1 != "gdb" { exit 1 } END { exit !NR }'
}
