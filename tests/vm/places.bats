#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Where kmapx-elf says that arguments are, on the kernel's machine. No test boots Linux.

load guest
load ../calls/calls

setup_file() {
	use_vmlinux
	# The kernel's compiler sees only the checkout and the cache.
	export OUT=$BUILD/out/places
	mkdir -p "$OUT"
}

# An older pahole's BTF costs the first and last function of each source file their arguments.
@test "at every function's entry, arguments are where the debug vmlinux has them" {
	kmapx-elf --from "$(kernel_image)" -o image.syms
	"$TOP/build/places" image.syms "$VMLINUX" >places
	grep -v '^incomparable' places
	read -r same different incomparable none < <(tail -n 1 places)
	((different == 0 && same > 50000 && incomparable < same / 25 && none < same / 8))
}

# bats test_tags=arm64,s390x
@test "a breakpoint on a function of a tiny kernel shows the arguments that were passed, or none" {
	local root machine flags=() socket=$BATS_TEST_TMPDIR/socket
	guest_fetch
	root=$(tools_root "$QEMU_SUITE")
	# Without its MMU, arm64 takes no unaligned access.
	[[ $ARCH != arm64 ]] || flags=(-mstrict-align)
	build_calls tools_run "$SUITE" "$(arch_triplet "$ARCH")-$(suite_gcc "$SUITE")" "${flags[@]}"
	root_command "$root" "/usr/bin/qemu-system-${QEMU[0]}"
	timeout 60 "${COMMAND[@]}" "${QEMU[@]:1}" -L "$root/usr/share/qemu" -m 2G -nic none -display none -monitor none \
		-serial none -kernel vmlinux -S -gdb "unix:$socket,server=on,wait=off" 3>&- &
	machine=$!
	until [[ -S $socket ]]; do
		kill -0 $machine
		sleep 0.1
	done
	run_calls "target remote $socket" "set \$sp = 0x$(nm vmlinux | sed -n 's/ . stack$//p')" >shown
	kill $machine
	diff <(expected_calls "$ARCH") shown
}
