# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# Reads the tables while some of the kernel's private layouts are not what kmapx knows.

load kmapx
cat "$TABLES/symbols" >real.symbols
rmmod kmapx

cat /proc/kallsyms >/tmp/kallsyms
if [ -e /kmapx/kxt_plt.ko ]; then
	load kxt_plt
	for layout in short long unknown; do
		echo "$layout $(awk '$1 == "kxt_plt" { print $6 }' /proc/modules)" >/sys/module/kxt_plt/parameters/layout
		load kmapx
		big_grep ' kxt_plt ' "$TABLES/symbols" >"plt.$layout"
		rmmod kmapx
	done
	rmmod kxt_plt
fi
load kxt_nocode
load kxt_kallsyms
load kmapx
attempt symbols cat "$TABLES/symbols"
attempt modules cat "$TABLES/modules"
attempt lookup kmapx lookup vfs_read
attempt save kmapx save
attempt elf kmapx-elf --code -o /tmp/vmlinux.syms
rmmod kxt_kallsyms

load kxt_kallsyms with_iter=1
cat "$TABLES/symbols" >iter.symbols

# Init text before _stext and no data symbols, as on RISC-V 5.10. Nothing is mapped there.
printf 'ffffffffffff%s\n' '1000 T _sinittext' '2000 T _einittext' '4000 T _stext' '4000 T schedule' \
	'5000 T _etext' >/tmp/kallsyms
rmmod kmapx
load kmapx
cat "$TABLES/snapshot" >init-first
rmmod kmapx

# That short list stays, so that the first read after each load is quick.
for flaw in none group group-name other-group list entry entry-name address; do
	load kmapx
	load kxt_sections
	echo $flaw >/sys/module/kxt_sections/parameters/flaw
	big_grep kxt_sections "$TABLES/snapshot" >"flaw.$flaw"
	[ $flaw != group ] || attempt check kmapx check --no-refine
	rmmod kxt_sections kmapx
done
