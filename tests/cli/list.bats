#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Filters, columns, pictures, and what kmapx save and watch write.

load cli

@test "rows are chosen by owner, kind, basis and name, and columns by name" {
	equal "$(kmapx symbols --from "$SMALL" -r -o NAME,size -m first -m 'mid*' -k func 'tw*' | xargs)" "twin 0x20 twin 0x30 twin 0x40"
	equal "$(kmapx sections --from "$SMALL" -n -o name -b kernel | xargs)" ".got .plt"
	equal "$(kmapx regions --from "$SMALL" -J -o size -k rodata | jq -c .)" '{"regions":[{"size":4096}]}'
	run -1 kmapx modules --from "$SMALL" -J nothing
	equal "$(jq -c . <<<"$output")" '{"modules":[]}'
	run -2 kmapx modules --from "$SMALL" -o nonsense
}

@test "a filtered --raw table opens again" {
	equal "$(kmapx symbols --from "$SMALL" -r -m middle | kmapx symbols --from - -n -o name | xargs)" "twin label f.cold array"
}

@test "--kallsyms is the classic text" {
	kmapx symbols --from "$FIXTURES/s390-report" --kallsyms >kallsyms
	same "$FIXTURES/s390-report/proc/kallsyms" kallsyms
}

@test "layout draws a module's GOT, PLT and .text, and how modules interleave" {
	equal "$(kmapx layout --from "$SMALL" first | sed -n '2,4s/| .* / /p')" '  |#............................................... .got
  |.#.............................................. .plt
  |...############################################# .text'
	contains "$(kmapx layout --from "$SMALL")" "|T.d..."
}

@test "save keeps every table and the history, byte for byte" {
	cat "$SMALL" "$FIXTURES/small.history" >whole
	kmapx save --from whole -o saved
	cmp whole saved
	equal "$(stat -c %a saved)" 600
}

@test "watch prints a saved history" {
	cat "$SMALL" "$FIXTURES/small.history" >whole
	equal "$(kmapx watch --from whole -c 2)" "[    0.000000] lost   3 events
[    0.000002] unload gone load_id=6 text=0x3ff80100000+0x200"
	equal "$(kmapx watch --from whole -J | jq -r .event | xargs)" "lost unload load live load"
	refused "has no history" kmapx watch --from "$SMALL"
	refused "an event is cut short" kmapx watch --from <(head -n -1 whole)
	refused "4 of 5 events" kmapx watch --from <(head -n -4 whole)
}

@test "a module's name may have a dash for an underscore, wherever it is given" {
	edited 's/\bnocode\b/no_code/'
	equal "$(kmapx modules --from edited -n -o name no-code; kmapx regions --from edited -n -o owner no-code)" $'no_code\nno_code'
}

@test "whatever is asked for and not there is named" {
	refused "no modules called 'nosuch'" kmapx modules -n --from "$SMALL" nosuch
	refused "no module called 'nosuch'" kmapx symbols -n --from "$SMALL" -m nosuch
	refused "no sections called '.nosuch'" kmapx sections -n --from "$SMALL" .nosuch
	refused "no symbols called 'f' that fit" kmapx symbols -n --from "$SMALL" -m first -k percpu f
	refused "no regions that fit" kmapx regions -n --from "$SMALL" -k nosuch
	run -1 --separate-stderr kmapx modules -n -o name --from "$SMALL" first nosuch
	# shellcheck disable=SC2154 # bats sets it
	equal "$output: $stderr" "first: kmapx: $SMALL has no modules called 'nosuch'"
}
