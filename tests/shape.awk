# SPDX-License-Identifier: GPL-2.0-or-later
# awk -f shape.awk SHOWN PRINTED: compares two sessions, command by command. Any number stands for
# any other, and "..." in SHOWN for any text in a line. Alone on a line, it marks a command's output
# as an excerpt: the lines that are shown must then come in that order, among any others.

# Returns a line without its numbers and its spacing.
function shape(line) {
	gsub(/0x[0-9a-f]+/, "0", line)
	gsub(/[0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f][0-9a-f]+/, "0", line)
	gsub(/[0-9]+/, "0", line)
	gsub(/[ \t]+/, "", line)
	return line
}

function line_fits(wanted, line,    pieces, count, i, at) {
	count = split(wanted, pieces, /\.\.\./)
	if (count == 1)
		return wanted == line
	if (substr(line, 1, length(pieces[1])) != pieces[1])
		return 0
	line = substr(line, length(pieces[1]) + 1)
	for (i = 2; i < count; i++) {
		at = index(line, pieces[i])
		if (!at)
			return 0
		line = substr(line, at + length(pieces[i]))
	}
	return substr(line, length(line) - length(pieces[count]) + 1) == pieces[count]
}

function output_fits(command,    i, j) {
	i = 1
	for (j = 1; j <= nr_lines[PRINTED, command]; j++) {
		if (i <= nr_lines[SHOWN, command] && line_fits(shapes[SHOWN, command, i], shapes[PRINTED, command, j]))
			i++
		else if (!is_excerpt[command])
			return 0
	}
	return i > nr_lines[SHOWN, command]
}

BEGIN {
	SHOWN = ARGV[1]
	PRINTED = ARGV[2]
}

/^\$ / {
	commands[FILENAME, ++nr_commands[FILENAME]] = $0
	next
}

FILENAME == SHOWN && $0 == "..." {
	is_excerpt[nr_commands[SHOWN]] = 1
	next
}

NF {
	command = nr_commands[FILENAME]
	shapes[FILENAME, command, ++nr_lines[FILENAME, command]] = shape($0)
	if (nr_lines[FILENAME, command] <= 40)
		text[FILENAME, command] = text[FILENAME, command] $0 "\n"
}

END {
	if (!nr_commands[SHOWN]) {
		print "the page shows no command"
		exit 1
	}
	for (command = 1; command <= nr_commands[SHOWN]; command++) {
		if (commands[SHOWN, command] == commands[PRINTED, command] && output_fits(command))
			continue
		printf "The page shows:\n%s\n%s", commands[SHOWN, command], text[SHOWN, command]
		printf "The session has:\n%s\n%s", commands[PRINTED, command], text[PRINTED, command]
		failed = 1
	}
	exit failed
}
