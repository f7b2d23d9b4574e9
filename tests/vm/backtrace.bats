#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# gdb on QEMU's stub and the file that kmapx-elf writes with no option, its
# backtraces held to the kernel's own unwinder.

load guest
load stub

setup_file() {
	local dir=$BATS_FILE_TMPDIR cpu='' leaves
	# shellcheck disable=SC2016 # for gdb
	case $ARCH in
	amd64) leaves='*(unsigned char *)$pc == 0xc3 || *(unsigned char *)$pc == 0xe9' ;;
	# This CPU signs return addresses.
	arm64) leaves='*(unsigned int *)$pc == 0xd65f03c0' cpu='-cpu max,pauth-impdef=on,sve=off,sme=off' ;;
	s390x) leaves='*(unsigned short *)$pc == 0x07fe || *(unsigned short *)$pc == 0xc0f4' ;;
	esac
	start_stub_guest stub "$cpu"
	sed "s/LEAVES/$leaves/" >"$dir/commands" <<-'END'
		set {int}&edge_ms = 1
		break *kxt_stop
		set $stops = 0
		while 1
			continue
			# Each stop lies one instruction farther into kxt_stop, up to its return.
			set $i = $stops++ % 8
			while $i-- && !(LEAVES)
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
	gdb-multiarch -nx -batch -ix "$TOP/gdb/kmapx_hook.py" -ex "target remote $STUB_SOCKET" -x "$dir/commands" "$OUT/stub.syms" >"$OUT/gdb" 2>&1 || true
	wait "$STUB_GUEST"
}

# Both start in kxt_record, at different calls. gdb may end with a frame in user space.
# Below the first CPU's idle loop it stops early, at init code that has been unmapped.
# A kernel that follows frame pointers or the back chain misses the caller of a function that
# was interrupted outside its frame, so there gdb may have one frame more.
# After an interrupted function, s390's kernel lists a slot of the stack that is often stale, and
# which its own oops puts in parentheses. That one frame is left out of the comparison there.
@test "at 20 or more stops, gdb has the same frames as the kernel" {
	bigawk -v pointers="$(has_config UNWINDER_ORC || echo 1)" -v arch="$ARCH" '
		# Whether the frames from ours[i] and theirs[j] on agree. With extra, gdb may have more.
		function agree(i, j, extra) {
			if (i > g || j > k)
				return i > g && (j > k || freed && extra)
			if (ours[i] != theirs[j])
				return 0
			return agree(i + 1, j + 1, extra) || interrupted[i] &&
				(pointers && extra && agree(i + 2, j + 1, extra) ||
					arch == "s390x" && (agree(i + 1, j + 2, extra) || agree(i + 2, j + 2, extra)))
		}
		function judge() {
			if (k > 1 && agree(3, 2, 0))
				same++
			else if (stops && (k < 2 || !agree(3, 2, 1)))
				complain(text)
		}
		$1 == "stop" { judge(); stops++; g = k = freed = 0; text = ""; split("", interrupted) }
		/^#.*<signal handler called>/ { interrupted[substr($1, 2) + 2] = 1 }
		/^Backtrace stopped: Cannot access memory/ && arch == "amd64" { freed = 1 }
		$1 == "gdb" && ($2 ~ /^ffff/ || arch != "amd64") { ours[++g] = $2 ""; text = text " " $2 }
		$1 == "kernel" { theirs[++k] = $2 ""; text = text (k == 1 ? "\n" : "") " " $2 }
		END { if (g) judge(); print same, "of", stops; verdict(same >= 20) }' gdb
}

@test "they go through an interrupt, through another module, and down to the system call entry" {
	grep -q '^#.* in kxt_run ' gdb
	grep -q '^#.*<signal handler called>' gdb
	grep -Eq '^#.* in kxt_a_(hot|cold) ' gdb
	grep -A 1 -E '^#.* in (entry_SYSCALL_64|el0t_64_sync |system_call )' gdb | grep -v '^--' | awk 'NR % 2 == 0 && $1 != "gdb" { exit 1 } END { exit !NR }'
}
