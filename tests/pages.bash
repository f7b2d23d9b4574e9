# SPDX-License-Identifier: GPL-2.0-or-later
# shellcheck shell=bash
# Takes commands from the README and from getting-started.md, and holds their output to what the
# page shows. A block marked "sh" has only commands. In one marked "console", each command follows
# "$ ", and the other lines are its output.

# page_blocks PAGE [START]: the lines of every block, or of those whose first command starts so.
# Each command gets its "$ ".
page_blocks() {
	awk -v start="\$ ${2-}" '
		/^```/ { language = substr($0, 4); is_first = 1; next }
		language == "" { next }
		language == "sh" && !is_continued { $0 = "$ " $0 }
		{ is_continued = /\\$/ }
		is_first { is_wanted = index($0, start) == 1; is_first = 0 }
		is_wanted { print; found = 1 }
		END { exit !found }' "$TOP/$1"
}

# readme_block START
readme_block() {
	page_blocks README.md "$1"
}

# commands_of: the commands among the lines of page_blocks, as the reader would type them.
commands_of() {
	awk 'is_continued || sub(/^\$ /, "") { print; is_continued = /\\$/ }'
}

# session_of: the same as a script for a root shell, which prints each command and then all its output.
# It goes on after a failure, as a reader would: "kmapx lookup" fails for an address that is unknown.
session_of() {
	echo 'set +e; exec 2>&1; sudo() { "$@"; }'
	commands_of | while read -r command; do
		printf 'cat <<"END"\n$ %s\nEND\n%s\n' "$command" "$command"
	done
}

# has_shape SHOWN PRINTED: a session has printed what the page shows, but for numbers and spacing.
has_shape() {
	awk -f "$TOP/tests/shape.awk" "$1" "$2"
}
