# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=dash
# For the scripts that read the core's text on an arm64 kernel that has KVM.

cat /proc/kallsyms >kallsyms

# read_code with|without
read_code() {
	attempt "$1.elf" kmapx-elf --code --no-modules -o "$1.syms"
	kcoredump "$(address _stext)" "$(address __hyp_idmap_text_start)" >"$1.before"
	kcoredump "$(address __hyp_text_end)" "$(address _etext)" >"$1.after"
}
