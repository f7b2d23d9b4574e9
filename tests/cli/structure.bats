#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# The shape of the source: which folder may use which, and how each file starts.

load cli

# From the ground up, as docs/architecture.md has them.
LAYERS="common helper/include helper/lib/util helper/lib/model helper/lib/format helper/lib/unwind helper/lib/kernel
	helper/lib/target helper/lib/procfs helper/lib/sizes helper/lib/walk helper/lib/types helper/lib helper/alloc helper/elf helper/srcline helper/perf helper/log helper/crash helper/cmd"

# upward: of the "USER USED" pairs of paths on standard input, prints those that go up a layer or out of them all.
upward() {
	awk -v layers="$LAYERS" 'function layer(path, i) {
			for (i = 1; i <= count; i++)
				if (index(path, name[i] "/") == 1)
					return i
			return count + 1
		}
		BEGIN { count = split(layers, name) }
		layer($2) > layer($1) || layer($2) > count { print }
		END { if (NR < 100) print "only " NR " uses were found" }'
}

@test "a folder includes only what lies below it" {
	cd "$TOP"
	# The compiler's own record of each object's headers. realpath takes each path on a line of its own.
	run -0 upward < <(find common helper -name '*.c' | sed 's|^|build/obj/|; s/c$/d/' | xargs ls 2>/dev/null | xargs grep -H ':$' |
		grep -v /lacking.h | sed 's|^build/obj/||; s/:$//; s/d:/c\n/' | xargs realpath --relative-to=. | paste -d ' ' - -)
	equal "$output" ""
}

@test "a folder calls only what lies below it" {
	cd "$TOP"
	run -0 upward < <(find common helper -name '*.c' | sed 's|^|build/obj/|; s/c$/o/' | xargs ls 2>/dev/null | xargs nm -Ag | sed 's|^build/obj/||; s/:[0-9a-f]*/ /' |
		awk '$2 == "U" { uses[$1, $3]; next } { home[$3] = $1 }
			END { for (use in uses) { split(use, part, SUBSEP); if (part[2] in home) print part[1], home[part[2]] } }')
	equal "$output" ""
}

@test "nothing below the commands prints, exits or sets what the whole process shares" {
	# The one exception is the allocator above the library, which exits when memory runs out.
	nm -Au "$TOP/build/internal.a" | awk '$1 !~ /:alloc\.o:/ { print $NF }' >used
	grep -qx free used
	run -1 grep -Ex 'std(out|err)|_*(v?printf|puts|putchar|perror|errx?|warnx?|exit|abort|assert_fail)(_chk)?|setlocale|(set|put)env|signal|sigaction|umask|chdir|libbpf_set_print' \
		used
	# The library has no variable but for each thread's own. The one exception is the table of
	# the libraries that are loaded on first use, since those belong to the whole process.
	find "$TOP/build/obj/helper/lib" -name '*.o' ! -path '*/util/dlopen.o' -exec objdump -t {} + >symbols
	grep -q ' O \.rodata' symbols
	run -1 grep -E ' O \.(bss|data|data\.rel|data\.rel\.local)\s' symbols
}

@test "each C file opens with its licence and a sentence on its job" {
	cd "$TOP"
	# shellcheck disable=SC2016,SC2046 # for awk; and no name has a space
	run -0 bigawk 'FNR == 1 {
			licence = FILENAME ~ /^(common|examples|helper\/(lib|include))\// ? "LGPL-2.1" : "GPL-2.0"
			if (!index($0, "SPDX-License-Identifier: " licence "-or-later"))
				complain(FILENAME " is not under " licence)
		}
		FNR == 2 && !/^\/\*/ { complain(FILENAME " has no sentence") }
		END { verdict(NR) }' $(find common examples helper kmod tests -name '*.[ch]' ! -name '*.mod.c' ! -name declarations.h ! -name probes.h ! -name reason.h)
}
