# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Booting a guest. It has no network, and gets:
#   the initramfs	busybox, the script, kmapx and the fixture modules
#   disk "usr"		Debian's programs and libraries, read-only
#   disk "modules"	the kernel's own modules, read-only
#   disk "extra"	GUEST_EXTRA, if that is set, read-only at /opt
#   disk "results"	empty; the guest leaves a tar there

# The QEMU of Debian 12 crashes s390x kernels that load and unload modules.
QEMU_SUITE=trixie
GUEST_PACKAGES=(busybox-static grep mawk kmod libc6-dev libelf-dev libdw-dev libkmod-dev
	libbpf-dev libzstd-dev libarchive-dev libmd-dev libiberty-dev libkdumpfile-dev zlib1g-dev)

# Sets QEMU (the program and its machine), QEMU_PACKAGE, CONSOLE, VIRTIO and
# GUEST_SUITE. The mix of suites runs the commands on both releases' libraries.
guest_machine() {
	VIRTIO=virtio-blk-pci CONSOLE=ttyS0 GUEST_SUITE=trixie
	case $ARCH in
	amd64)
		QEMU=(x86_64 -M q35 -cpu 'max,la57=off' -vga none) QEMU_PACKAGE=x86
		;;
	s390x)
		QEMU=(s390x -M s390-ccw-virtio -cpu max) QEMU_PACKAGE=s390x
		CONSOLE=ttysclp0 VIRTIO=virtio-blk-ccw GUEST_SUITE=bookworm
		;;
	arm64)
		QEMU=(aarch64 -M virt -cpu cortex-a72) QEMU_PACKAGE=arm CONSOLE=ttyAMA0
		;;
	ppc64el)
		QEMU=(ppc64 -M pseries -cpu power9 -vga none) QEMU_PACKAGE=ppc CONSOLE=hvc0
		GUEST_SUITE=bookworm
		;;
	riscv64)
		QEMU=(riscv64 -M virt) QEMU_PACKAGE=riscv
		# It waits for the other CPU at every patched instruction.
		GUEST_THREADS=multi
		;;
	esac
}

# disk_image FOLDER IMAGE
disk_image() {
	local kib
	kib=$(du -sk "$1" | cut -f 1)
	quietly mke2fs -q -t ext4 -b 4096 -O '^has_journal,^metadata_csum' -d "$1" "$2" \
		$((kib * 5 / 4 + 32768))k
}

# Sets USERLAND and USERLAND_IMAGE.
guest_fetch() {
	guest_machine
	tools_install "$QEMU_SUITE" "qemu-system-$QEMU_PACKAGE"
	tools_install "$GUEST_SUITE" pkgconf
	tools_compiler "$GUEST_SUITE" "$ARCH"
	USERLAND=$CACHE/userland/$ARCH
	debian_install "$GUEST_SUITE" "$ARCH" "$USERLAND" "${GUEST_PACKAGES[@]}"
	mkdir -p "$USERLAND/usr/lib/modules"
	# The linker can't follow an absolute link in a sysroot.
	find "$USERLAND/usr/lib64" -lname '/*' -printf '%l %p\n' | while read -r target link; do
		ln -sfr "$USERLAND$target" "$link"
	done
	USERLAND_IMAGE=$USERLAND.$(find "$USERLAND/.have" -printf '%P\n' | sort | cksum | cut -d ' ' -f 1).img
	cached "$USERLAND_IMAGE" disk_image "$USERLAND/usr"
	cached "$KERNEL_DIR/modules.img" disk_image "$KERNEL_DIR/usr/lib/modules"
}

# guest_make FOLDER ARGUMENT...: runs make for the guest's machine, in build/vm/FOLDER.
guest_make() {
	local triplet
	triplet=$(arch_triplet "$ARCH")
	mkdir -p "$TOP/build/vm"
	(
		flock 9
		quietly tools_run "$GUEST_SUITE" env PKG_CONFIG_SYSROOT_DIR="$USERLAND" \
			PKG_CONFIG_LIBDIR="$USERLAND/usr/lib/$triplet/pkgconfig:$USERLAND/usr/share/pkgconfig" \
			make -s -j"$(nproc)" -C "$TOP" O="build/vm/$1" WERROR=1 CFLAGS=-O2 \
			CC="$triplet-$(suite_gcc "$GUEST_SUITE") --sysroot=$USERLAND" AR="$triplet-ar" "${@:2}"
	) 9>"$TOP/build/vm/$1.lock"
}

# Copies the drivers that init needs to reach the disks, in loading order.
guest_boot_modules() {
	local dir=$1 path name
	mkdir "$dir"
	modprobe -C /dev/null -d "$KERNEL_DIR" -S "$RELEASE" --show-depends -qa \
		virtio_pci virtio_blk crc32c_generic ext4 >"$dir/plan" || true
	awk '$1 == "insmod" && !seen[$2]++ { print $2 }' "$dir/plan" | while read -r path; do
		name=$(basename "$path" .xz)
		xz -dcf "$path" >"$dir/$name"
		echo "$name"
	done >"$dir/order"
}

# guest_initramfs SCRIPT DIR FILE...: makes DIR/initramfs.
guest_initramfs() {
	local script=$1 tree=$2/tree
	mkdir -p "$tree"/{busybox,kmapx/bin,dev,proc,run,sys,tmp,opt,out,usr,etc,root}
	cp "$USERLAND/bin/busybox" "$tree/busybox"
	cp "$VM/guest/init" "$tree"
	cp "$VM"/guest/{lib.sh,alarms} "$BUILD"/{kmod,fixtures}/*.ko "$tree/kmapx"
	cp "$TOP/build/vm/$ARCH"/{bin,guest,lib}/* "$tree/kmapx/bin"
	# The guest would spend seconds on copying what only a debugger reads.
	strip --strip-debug "$tree"/kmapx/*.ko
	cp "$script" "$tree/kmapx/script"
	(($# == 2)) || cp -r "${@:3}" "$tree/kmapx"
	guest_boot_modules "$tree/boot"
	(cd "$tree" && find . | cpio --quiet -o -H newc -R 0:0) >"$2/initramfs"
}

# guest_cmdline: the kernel's command line.
# With norandmaps, QEMU need not translate a program again each time that it starts.
# A guest's clock runs on while a busy host holds it up. So that this changes nothing, the TSC is
# trusted unless a test says otherwise, and only a stall of minutes is reported.
guest_cmdline() {
	local words=("console=$CONSOLE" panic=-1 no_timer_check norandmaps loglevel=5 log_buf_len=4M
		rcupdate.rcu_cpu_stall_timeout=120 watchdog_thresh=60)
	[[ $ARCH != amd64 || ${GUEST_CMDLINE-} == *tsc=* ]] || words+=(tsc=reliable)
	echo "${words[*]} ${GUEST_EXTRA:+EXTRA=1} ${GUEST_CMDLINE-}"
}

# guest_monitor DIR CONSOLE-LOG: passes what "ask_qemu" of guest/lib.sh prints on to QEMU's monitor,
# until DIR/running is removed. "@OUT@" stands for the console's folder.
guest_monitor() {
	local nr_done=0 commands
	while [[ -e $1/running ]]; do
		mapfile -t commands < <(sed -n "s|@OUT@|${2%/*}|; s/^rig: monitor: \(.*\);\r*$/\1/p" "$2" 2>/dev/null)
		((${#commands[@]} == nr_done)) || printf '%s\n' "${commands[@]:nr_done}"
		nr_done=${#commands[@]}
		sleep 0.2
	done 1<>"$1/monitor.in"
}

# guest_qemu DIR CONSOLE-LOG
# The two CPUs take turns on one thread, unless GUEST_THREADS is "multi": with one each,
# QEMU costs more, and now and then aborts at boot.
guest_qemu() {
	local dir=$1 root disk disks=() extra monitor=none status=0
	root=$(tools_root "$QEMU_SUITE")
	truncate -s 4G "$dir/results"
	# For a test that reads it while the guest runs.
	[[ ! ${GUEST_RESULTS_LINK-} ]] || ln -sfn "$dir/results" "$GUEST_RESULTS_LINK"
	for disk in "usr:$USERLAND_IMAGE,readonly=on" "modules:$KERNEL_DIR/modules.img,readonly=on" \
		${GUEST_EXTRA:+"extra:$GUEST_EXTRA,readonly=on"} "results:$dir/results"; do
		disks+=(-drive "if=none,id=${disk%%:*},format=raw,cache=unsafe,file=${disk#*:}"
			-device "$VIRTIO,drive=${disk%%:*},serial=${disk%%:*}")
	done
	read -rd '' -a extra <<<"${GUEST_QEMU_ARGS-}" || true
	if [[ ${GUEST_MONITOR-} ]]; then
		monitor=pipe:$dir/monitor
		rm -f "$2" "$dir/monitor.in"
		mkfifo "$dir/monitor.in"
		touch "$dir"/{running,monitor.out}
		guest_monitor "$dir" "$2" &
	fi
	root_command "$root" "/usr/bin/qemu-system-${QEMU[0]}"
	QEMU_MODULE_DIR=$root/usr/lib/$(arch_triplet "$HOST_ARCH")/qemu \
		timeout --foreground -k 5 "${GUEST_TIMEOUT:-1800}" "${COMMAND[@]}" "${QEMU[@]:1}" \
		-L "$root/usr/share/qemu" -L "$root/usr/share/seabios" \
		-accel "tcg,thread=${GUEST_THREADS:-single}" -smp 2 -m 2G -nic none -display none -monitor "$monitor" -no-reboot \
		-serial "file:$2" "${disks[@]}" "${extra[@]}" \
		-kernel "${GUEST_KERNEL:-$(kernel_image)}" -initrd "$dir/initramfs" \
		-append "$(guest_cmdline)" \
		</dev/null 2>"$dir/qemu.log" || status=$?
	rm -f "$dir/running"
	return $status
}

# guest_boot DIR CONSOLE-LOG: returns QEMU's status, which is 124 after a timeout.
# Nothing of kmapx runs before init, so a QEMU that dies by then gets two more tries. No other does.
guest_boot() {
	local try status
	# Seconds: on the clock, in user space and in the kernel.
	local TIMEFORMAT="$KERNEL %1R %1U %1S"
	for try in 1 2 3; do
		status=0
		{ time guest_qemu "$@" || status=$?; } 2>>"${GUEST_TIMES:-/dev/null}"
		if ((try == 3 || status == 124)) || grep -aqs '^rig: init has started' "$2"; then
			return $status
		fi
		progress "QEMU ended with status $status before init started, so it is tried again: $(tail -n 1 "$1/qemu.log")"
	done
}

# guest_run SCRIPT OUT FILE...
# Runs SCRIPT in a guest, with each FILE in /kmapx, and brings /out back as OUT.
guest_run() (
	local script=$1 out=$2 dir status=0
	dir=$(mktemp -d)
	trap 'rm -rf "$dir"' EXIT
	mkdir -p "$out"
	rm -f "$out/verdict"
	guest_initramfs "$script" "$dir" "${@:3}"
	guest_boot "$dir" "$out/console.log" || status=$?
	tar -xf "$dir/results" -C "$out" --no-same-owner || true

	[[ $status == 0 && -e $out/verdict && $(<"$out/verdict") == pass ]] &&
		! grep -aE -f "$VM/guest/alarms" "$out/console.log" >&2 && return
	cat "$dir/qemu.log" >&2
	tail -n 40 "$out/console.log" >&2
	((status != 124)) || die "$KERNEL: the guest timed out"
	[[ -e $out/verdict ]] || die "$KERNEL: the guest stopped without a verdict"
	die "$KERNEL: the guest failed: $(<"$out/verdict")"
)
