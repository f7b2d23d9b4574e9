# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Builds a tiny kernel whose functions are the corners of the calling conventions, and has gdb run it
# with a file of kmapx-elf. The expected values are those that corners.c passes.

CALLS=$TOP/tests/calls

# build_calls COMPILER...: in the current folder, makes "vmlinux", which has BTF, and "calls.syms" from that.
build_calls() {
	local link=("$@" -g -O2 -w -fno-omit-frame-pointer -fno-pie -no-pie -fno-stack-protector
		-nostdlib -static "-Wl,-T,$CALLS/link.lds,-e,start,--build-id,-z,noexecstack" "$CALLS"/{first,corners}.c -o "$PWD/vmlinux")
	"${link[@]}"
	pahole --btf_gen_floats --btf_encode_detached=btf vmlinux
	printf '.section .BTF, "a"\n.incbin "%s"\n' "$PWD/btf" >btf.s
	"${link[@]}" "$PWD/btf.s"
	kmapx-elf --from vmlinux -o calls.syms
}

# expected_calls ARCH: a line for each function, in the order of the calls. "?" is "optimized out".
expected_calls() {
	local pair='{a = 11, b = 12}' twelve='{a = 21, b = 22, c = 23}' large='{a = 31, b = 32, c = 33}'
	local four='{a = 41, b = -42}' odd_pair late_wide='-6; 7' packed='{a = 2, b = 3}; 4' padded='?; ?' gives_packed=1
	odd_pair="$pair; 3"
	# BTF doesn't tell how these types are aligned.
	case $1 in
	amd64) packed='?; ?' gives_packed='?' late_wide='?; ?' ;;
	arm64) odd_pair='?; ?' ;;
	s390x) padded='{a = 2}; 3' ;;
	esac
	cat <<-END
		small: -1; -2; -3; 1; 1
		many: 1; 2; 3; 4; 5; 6; 7; 8; -9; -10
		structs: {a = 1}; {a = {2, 3, 4}}; $four; {a = 5, b = 6}; 7
		pairs: $pair; $twelve; 3
		odd_pair: 1; $odd_pair
		copied: 1; $large; 3
		one_left: 1; 2; 3; 4; 5; $twelve; 7
		late: $pair; $pair; $pair; 4; $twelve; 6; $large; $four
		wides: 1; 18446744073709551618; 3
		late_wide: 1; 2; 3; 4; 5; $late_wide
		hollow: 1; ?; 3
		transparent: {}; 2
		variadic: 1; 2
		packed: 1; $packed
		padded: 1; $padded
		floating: 1; ?; ?
		real: 1; ?; ?
		gives_empty: 1
		gives_four: 1
		gives_pair: 1
		gives_large: 1
		gives_packed: $gives_packed
		gives_wide: 1
		namesake: ?; ?
		looping: ?
		framed: 1; 2
		stepped: ?; ?
	END
}

# run_calls COMMAND...: prints what gdb shows, in that form. The commands leave the kernel at its start.
run_calls() {
	cat >commands <<-'END'
		python
		def show(title):
		    names = [line.split()[0] for line in gdb.execute("info args", to_string=True).splitlines()]
		    values = [gdb.parse_and_eval(name) for name in names]
		    texts = ["?" if value.is_optimized_out else value.format_string(format="d") for value in values]
		    print("=", title + ":", "; ".join(texts).replace("<No data fields>", ""))
		end
	END
	expected_calls any | sed '/^stepped/,$d; s/\(.*\):.*/tbreak \1\ncontinue\npython show("\1")/' >>commands
	printf '%s\n' stepi 'python show("stepped")' >>commands
	timeout 60 gdb-multiarch -nx -batch calls.syms "${@/#/--eval-command=}" -x commands | sed -n 's/^= //p'
}
