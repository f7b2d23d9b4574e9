# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# A small kernel with source lines: src/ is compiled in tree/, as with kbuild's O=.

# shellcheck source=tests/srclines.bash
. "$TOP/tests/srclines.bash"

TEXT=0xffffffff81000000 SLIDE=0x200000
# Where the module's sections were loaded. Its cold code lies before its .text.
declare -gA LOADED=([.text.unlikely]=0xffffffffc0100000 [.text]=0xffffffffc0100400 [.init.text]=0xffffffffc0200000)

# The core and the module each have a "twin" in two files, and the module has a third in its init code.
write_source() {
	mkdir -p src/{include/linux,kernel,drivers} tree/drivers
	: >tree/modules.order
	cat >src/include/linux/pot.h <<-'END'
		/* What all the files share. */
		#define IN(name) __attribute__((section(name), noinline, used))
		extern volatile int level;
		void boil(void);
		static inline __attribute__((always_inline)) void stir(void)
		{
			level++;
		}
		static inline __attribute__((always_inline)) void mix(void)
		{
			stir();
			level = 7;
		}
	END
	cat >src/kernel/core.c <<-'END'
		#include <linux/pot.h>
		volatile int level;
		static IN(".text") void twin(void) { level = 1; }
		IN(".text") void boil(void) { mix(); }
		IN(".text") void simmer(void)
		{
			boil();
			level = 2;
		}
		IN(".text") void burn(void)
		{
			boil();
			__builtin_unreachable();
		}
	END
	cat >src/kernel/other.c <<-'END'
		#include "../include/linux/pot.h"
		static IN(".text") void twin(void) { level = 3; }
	END
	cat >src/kernel/entry.S <<-'END'
		.globl enter, after_frame
		.type enter, @function
		enter:	nop
		after_frame:
			nop
			nop
		.size enter, . - enter
		.section .note.GNU-stack, "", @progbits
	END
	cat >src/drivers/pot.c <<-'END'
		#include <linux/pot.h>
		static IN(".text") void twin(void) { level = 4; }
		IN(".text") void pour(void) { mix(); }
		IN(".text.unlikely") void spill(void) { stir(); }
		IN(".init.text") void fill(void) { mix(); }
	END
	printf '%s\n' '#include <linux/pot.h>' '' 'static IN(".text") void twin(void) { level = 5; }' >src/drivers/lid.c
	printf '%s\n' '#include <linux/pot.h>' '' '' 'static IN(".init.text") void twin(void) { level = 6; }' >src/drivers/setup.c
}

# compile OPTION...: tree/vmlinux and tree/drivers/pot.ko, with the commands in CC and LD.
compile() (
	local src=$PWD/src linker=("${LD[@]-ld}" --build-id=sha1)
	cd tree || exit
	[[ $* != *-gz* ]] || linker+=(--compress-debug-sections=zlib)
	"${CC[@]-gcc}" -O1 -g -c -fpie -fno-asynchronous-unwind-tables -I "$src/include" "$@" "$src"/*/*.[cS]
	"${linker[@]}" -e 0 -Ttext=$TEXT --defsym=_stext=$TEXT -u _etext -o vmlinux entry.o core.o other.o
	"${linker[@]}" -r -o drivers/pot.ko pot.o lid.o setup.o
)

# functions_of FILE: "SECTION VALUE SIZE NAME" for each.
functions_of() {
	objdump -t "$1" | awk '/ F / { print $(NF - 2), "0x" $1, "0x" $(NF - 1), $NF }'
}

# describe: writes the rows of the functions to "core.rows" and "pot.rows", and each of their bytes to "places".
describe() {
	{
		functions_of tree/vmlinux | sed "s|^[^ ]*|vmlinux tree/vmlinux - $SLIDE|"
		functions_of tree/drivers/pot.ko | while read -r section rest; do
			echo "pot tree/drivers/pot.ko $section ${LOADED[$section]} $rest"
		done
	} | bigawk '{
		start = num($4) + num($5)
		print hex(start), hex(num($6)), "t", $7, $1, "func elf" >($1 == "pot" ? "pot.rows" : "core.rows")
		for (i = 0; i < num($6); i++)
			print hex(start + i), $2, $3, hex(num($5) + i) >"places"
	}'
}

# table_of NAME COLUMNS [TITLE-WORD...]: with the rows on standard input.
table_of() {
	local body
	body=$(cat)
	echo "# kmapx $1 1 generation=1 rows=${ROWS:-$(grep -c . <<<"$body")} arch=x86_64 release=6.1.0-test endian=little bits=64 page_size=0x1000" \
		"boot_id=11111111-2222-3333-4444-555555555555 build_id=$(build_id tree/vmlinux)" "${@:3}"
	printf '# %s\n' "$2"
	[[ ! $body ]] || echo "$body"
}

# pot_row STATE
pot_row() {
	echo "pot ${LOADED[.text.unlikely]} ${LOADED[.text.unlikely]} 0x1000 0x1000 $1 1 $(build_id tree/drivers/pot.ko)"
}

pot_regions() {
	printf 'pot %s 0x1000\n' "text ${LOADED[.text.unlikely]}" "init_text ${LOADED[.init.text]}"
}

# tables: of a kernel that is loading the module.
tables() {
	pot_row loading | table_of modules "name base text_start text_size core_size state load_id build_id"
	{ printf 'vmlinux text %#x 0x1000\n' $((TEXT + SLIDE)) && pot_regions; } | table_of regions "owner kind start size"
	{ printf '%#x 0x0 T _stext vmlinux marker none\n' $((TEXT + SLIDE)) && cat core.rows pot.rows; } |
		table_of symbols "address size type name owner kind basis"
}

# make_kernel OPTION...: the files, and their tables as "saved".
make_kernel() {
	write_source
	compile "$@"
	describe
	tables >saved
}

# all_lines_are_right OPTION...: for every byte of code, and some of them are inlined twice over.
all_lines_are_right() {
	lookup_says places --from saved "$@" >actual
	same_lines expected actual
	grep -q ' at include/linux/pot.h:7 in stir, inlined at include/linux/pot.h:11 in mix, inlined at drivers/pot.c:3$' actual
}
