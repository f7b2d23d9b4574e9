#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-or-later
# Help, man pages, completion and documents stay in step.

load cli

commands() {
	"$1" --help | awk '/^Commands:/ { on = 1; next } !NF { on = 0 } on { print $1 }'
}

options() {
	"$@" --help | awk '/^Options:/ { on = 1 } on' | grep -Eo '^ (-., |    )--[a-z0-9-]+' | grep -Eo -- '--.*'
}

all_options() {
	for command in '' $(commands "$1"); do
		options "$1" ${command:+"$command"} || true
	done | sort -u
}

# completions WORD...: for the last word.
completions() {
	local COMP_WORDS=("$@") COMP_CWORD=$(($# - 1)) COMPREPLY
	# shellcheck source=completion/kmapx
	. "$TOP/completion/kmapx"
	_kmapx "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	printf '%s\n' "${COMPREPLY[@]}"
}

@test "each man page describes exactly the options and commands of --help" {
	for program in kmapx kmapx-elf kmapx-perf; do
		page=$TOP/docs/man/$program.1.scd
		same <(all_options $program) <(grep -E '^\*-.*\*( _[A-Z]+_)?$' "$page" | grep -Eo -- '--[a-z0-9-]+' | sort -u)
		equal "$(sed -n 's/^## \([a-z, ]*\).*/\1/p' "$page" | tr -d , | xargs -n 1 | sort)" "$(commands $program | sort)"
	done
}

@test "kmapx(5) has each table's columns, and the formats page doesn't repeat them" {
	while read -r _ columns; do
		grep -qF "$columns" "$TOP/docs/man/kmapx.5.scd"
		run -1 grep -F "$columns" "$TOP/docs/formats.md"
	done < <(grep -E '^# (name|owner|address) ' "$SMALL")
}

@test "completion offers every command and option" {
	same <(options kmapx-elf) <(completions kmapx-elf --)
	for program in kmapx kmapx-perf; do
		same <(commands $program) <(completions $program '')
		for command in $(commands $program); do
			same <(options $program "$command") <(completions $program "$command" --)
		done
	done
	equal "$(completions kmapx lookup --color a | xargs)" "auto always"
}

@test "the table of tested kernels is the rig's list of kernels" {
	diff <("$TOP/tests/vm/rig" matrix) <(sed -n '/^| Kernel |/,/^$/p' "$TOP/docs/testing.md" | grep .)
}

@test "the documents' links lead somewhere, and the README's make targets exist" {
	for page in "$TOP"/README.md "$TOP"/docs/*.md; do
		while read -r target; do
			ls "${page%/*}/${target#??}"
		done < <(grep -Eo '\]\([^)#]+' "$page")
	done
	for page in "$TOP"/README.md "$TOP"/docs/*.md; do
		while IFS='#' read -r target anchor; do
			target=${target#??}
			sed -n 's/^#* //p' "${page%/*}/${target:-${page##*/}}" | tr 'A-Z ' a-z- | tr -dc 'a-z0-9_\n-' | grep -x -- "$anchor"
		done < <(grep -Eo '\]\([^)#]*#[^)]+' "$page")
	done
	grep -Eoh '(^|`|sudo )make [a-z][a-z-]+' "$TOP"/README.md "$TOP"/docs/*.md | sed 's/.* //' | sort -u | while read -r target; do
		grep -q "^$target:" "$TOP/Makefile" "$TOP/tests/tests.mk"
	done
}

# tests/vm/started.bats runs every block of getting-started.md.
@test "a test runs each block of the README, and both pages mark their blocks as commands" {
	grep -rEho "readme_block '[a-z][^']*'" "$TOP/tests" | cut -d "'" -f 2 | sort -u >starts
	while read -r start; do
		readme_block "$start"
	done <starts >tested
	same <(page_blocks README.md | sort -u) <(sort -u tested)
	for page in README.md docs/getting-started.md; do
		# shellcheck disable=SC2016 # Markdown's fences
		equal "$(grep '^ *```' "$TOP/$page" | paste - - | grep -Evc '^```(sh|console)\s```$')" 0
	done
}

@test "the README's make commands install the programs, and lead to the tests" {
	ln -s "$TOP" kmapx
	DESTDIR=$PWD/root bash <(readme_block 'make -C kmapx' | session_of)
	equal "$(root/usr/local/bin/kmapx --version)" "$(kmapx --version)"
	# Under "n", make only prints what it would run.
	equal "$(cd kmapx && MAKEFLAGS=n bash -e <(readme_block 'make test' | commands_of))" "tests/run test"
}

@test "a session fits the page only with the same words, in the same order" {
	printf '%s\n' '$ one' 'f+0x10 [a]' '$ two' 'first ... 1' ... last >shown
	printf '%s\n' '$ one' 'f+0xfe   [a]' '$ two' other 'first of 22' last >printed
	has_shape shown printed
	for script in 's/\[a]/[b]/' '2a more' '/last/d' '5{h;d};6G' 's/22/all/' 's/two/three/'; do
		run -1 has_shape shown <(sed "$script" printed)
	done
}

@test "the users' pages name no test, fixture or kernel of the rig's" {
	cd "$TOP/docs"
	run -1 grep -E 'kxt_|tests/|\.bats|(amd64|arm64|s390x|ppc64el|riscv64)-[0-9]' <(sed 's/KERNEL=[^ ]*//' ../README.md) \
		{getting-started,concepts,perf,debugging,logs,crash,fleets,library,install,support,troubleshooting}.md
}
