# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# What each script in guest/ needs of its guest: files in /kmapx, programs in /opt, and options.

# needs_of NAME: adds to GUEST_FILES, GUEST_CMDLINE and the rig's other settings.
needs_of() {
	case $1 in
	advice)
		APPEND_TO_MAIN='#error this kernel is "too" new' need_dkms_build
		;;
	clocks)
		log_readers_fetch
		[[ $KERNEL != amd64-7.3 ]] || GUEST_CMDLINE+=" tsc=unstable"
		GUEST_FILES+=("$VM/guest/swaps-lib.sh")
		;;
	dkms)
		need_dkms_build
		readme_block 'sudo kmapx modules' | session_of >"$JOB_OUT/installed/readme"
		GUEST_FILES+=("$JOB_OUT/installed/readme")
		;;
	breakpoint | kcore)
		debuggers_fetch
		GUEST_FILES+=("$TOP/gdb")
		;;
	debuggers)
		debuggers_fetch
		need_drgn_plugin
		GUEST_FILES+=("$TOP/gdb" "$VM/guest/ask_drgn.py")
		;;
	snapshot.fineibt)
		GUEST_CMDLINE+=" cfi=fineibt"
		;;
	fleet)
		need_fleet_files
		;;
	fresh | lifecycle | torn)
		# These race the module, so the two CPUs must run at once.
		export GUEST_THREADS=multi
		;;
	hypervisor | hypervisor-gdb)
		extra_fetch gdb trixie gdb linux-perf
		GUEST_QEMU_ARGS+=" -M virtualization=on,gic-version=3"
		GUEST_CMDLINE+=" kvm-arm.mode=protected"
		GUEST_FILES+=("$TOP/gdb" "$VM/guest/hypervisor-lib.sh")
		;;
	unprotected)
		GUEST_QEMU_ARGS+=" -M virtualization=on,gic-version=3"
		GUEST_FILES+=("$VM/guest/hypervisor-lib.sh")
		;;
	keep-trouble)
		systemd_fetch
		GUEST_FILES+=("$VM/guest/crash-lib.sh")
		;;
	memory)
		export GUEST_MONITOR=1
		GUEST_QEMU_ARGS+=" -m 512M"
		# It lets the guest give QEMU its VMCOREINFO.
		[[ $ARCH != amd64 && $ARCH != arm64 ]] || GUEST_QEMU_ARGS+=" -device vmcoreinfo"
		;;
	snapshot.mitigations)
		GUEST_CMDLINE+=" mitigations=off"
		;;
	no-debugfs)
		GUEST_CMDLINE+=" debugfs=off"
		;;
	perf | steady | modes)
		perf_fetch
		GUEST_FILES+=("$VM/guest/perf-lib.sh")
		;;
	reclaim)
		GUEST_QEMU_ARGS+=" -m 512M"
		;;
	record)
		perf_fetch
		debug_fetch
		cached "$KERNEL_DIR/vmlinux.lines" debug_lines_only
		GUEST_FILES+=("$KERNEL_DIR/vmlinux.lines")
		;;
	record-clock)
		perf_fetch
		mkdir -p "$JOB_OUT"
		# As from an earlier boot without KASLR, which had been up for a year.
		echo "sample 31536000000000000 0xffffffffc0000000" | "$TOP/build/fakeperf" little pipe >"$JOB_OUT/next-year.data"
		GUEST_CMDLINE+=" tsc=unstable"
		GUEST_FILES+=("$VM/guest/perf-lib.sh" "$JOB_OUT/next-year.data")
		;;
	started)
		debuggers_fetch
		need_drgn_plugin
		page_blocks docs/getting-started.md | session_of >"$JOB_OUT/session"
		GUEST_FILES+=("$TOP/gdb" "$JOB_OUT/session")
		;;
	stock)
		perf_and_objdump_fetch
		need_fixed_places
		GUEST_CMDLINE+=" tsc=unstable"
		GUEST_FILES+=("$VM/guest/perf-lib.sh")
		;;
	swaps)
		GUEST_FILES+=("$VM/guest/swaps-lib.sh")
		;;
	threads)
		guest_fetch
		guest_make "$ARCH-tsan" CFLAGS="-O1 -g -fsanitize=thread" LDFLAGS=-static-libtsan "build/vm/$ARCH-tsan/guest/threads"
		export GUEST_THREADS=multi
		GUEST_FILES+=("$TOP/build/vm/$ARCH-tsan/guest/threads")
		;;
	esac
}

# The module as dkms builds it. What dkms said is left in $JOB_OUT/dkms.log.
need_dkms_build() {
	mkdir -p "$JOB_OUT"
	progress "dkms is building the module"
	dkms_install 2>&1 | tee "$JOB_OUT/dkms.log"
	GUEST_FILES+=("$JOB_OUT/installed/dkms-built.ko")
}

# drgn's plugin as make installs it, for a Python that has plugin/site in its PYTHONPATH.
need_drgn_plugin() {
	make -s -C "$TOP" install-drgn DESTDIR="$JOB_OUT/plugin" BINDIR=/kmapx/bin DATADIR=/share PYTHONDIR=/site
	GUEST_FILES+=("$JOB_OUT/plugin")
}

# encode_variables FILE: the kernel's BTF as it would be with every global variable in it, which Debian's lacks.
encode_variables() {
	tools_install trixie pahole
	tools_run trixie pahole -j --btf_features=default,global_var --btf_encode_detached="$1" "$VMLINUX"
}

# The reduced vmlinux, and a module that doesn't fit the kernel's build.
need_fleet_files() {
	local given=$JOB_OUT/given
	kernel_build
	debug_fetch
	debuggers_fetch
	mkdir -p "$given"
	kmapx-elf --reduce "$VMLINUX" -o "$given/$(build_id "$VMLINUX").debug"
	# As if it had been built for an update of the kernel that kept the release's name.
	sed "s/\(\x00#\)[0-9]\([^\x00]* SMP \)/\1X\2/" "$BUILD/kmod/kmapx.ko" >"$given/misfit.ko"
	GUEST_FILES+=("$given"/*)
	if [[ $KERNEL == amd64-6.1 ]]; then
		cached "$KERNEL_DIR/vmlinux.btf-with-variables" encode_variables
		GUEST_FILES+=("$KERNEL_DIR/vmlinux.btf-with-variables")
	fi
}

# instructions FILE FUNCTION...: "FUNCTION OFFSET" for each of their instructions.
instructions() {
	local name
	for name in "${@:2}"; do
		objdump -d --no-show-raw-insn --disassemble="$name" "$1" | bigawk -v name="$name" '
			$1 ~ /^[0-9a-f]+:$/ { at = num(substr($1, 1, length($1) - 1)); if (!count++) start = at; print name, at - start }
			END { exit !count }'
	done
}

# The places of the fixed recording's samples: each instruction of a module and of some
# core functions, and the start of every 100th of the core's global functions.
need_fixed_places() {
	kernel_build
	debug_fetch
	mkdir -p "$JOB_OUT"
	{
		instructions "$(ko kxt_busy)" kxt_busy_loop kxt_busy_run
		instructions "$VMLINUX" vfs_write msleep mutex_lock schedule
		readelf -sW "$VMLINUX" | awk '$8 == "_stext" { text = $7 }
			$4 == "FUNC" && $5 == "GLOBAL" && $3 && $8 !~ /^__(pfx|kvm_nvhe)_/ { section[$8] = $7 }
			END { for (name in section) if (section[name] == text) print name, 0 }' | sort | awk 'NR % 100 == 0'
	} >"$JOB_OUT/places"
	GUEST_FILES+=("$JOB_OUT/places")
}
