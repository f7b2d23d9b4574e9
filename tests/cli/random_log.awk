# SPDX-License-Identifier: GPL-2.0-or-later
# From "seed": a System.map, and a log of the same boot, of another, or of another build.
# random.truth has a line for each of the log's: "NAME ADDRESS" for what it shows, or "-".
# Only the low half of an address is worked out, because awk is slow with numbers of 64 bits.

function pick(count) {
	return int(rand() * count)
}

function lay_out(start, size,    i, at) {
	at = BASE
	for (i = 0; i < COUNT; i++) {
		start[i] = at
		at += size[i]
	}
	start[COUNT] = at
}

function noise(    words, count) {
	count = split("|[   12.000345] |Jan  1 00:00:00 pot kernel: |\033[32m[ 1.5] \033[0m|> |\t|é\377 |#011", words, "|")
	return words[1 + pick(count)]
}

function print_line(    i, offset, address, frame, kind, text, truth) {
	i = pick(COUNT)
	# A function's first byte and its very end are the hard places.
	offset = pick(4) ? pick(size[i]) : size[i] * pick(2)
	address = sprintf("ffffffff%08x", start[i] + offset + slide)
	frame = sprintf("fn_%d+0x%x/0x%x", i, offset, size[i])
	truth = "fn_" i " " address
	kind = pick(13)
	if (kind < 3)
		text = sprintf(" [<%s>] %s%s", address, kind ? "" : "? ", frame)
	else if (kind == 3)
		text = sprintf("%s fn_%d+0x%x ([kernel.kallsyms])", address, i, offset)
	else if (kind == 4)
		text = sprintf("\033[1m%s\033[0m <%s>", frame, address)
	else if (kind == 5)
		text = frame
	else if (kind == 6 && offset < size[i])
		text = "RAX: " address " RBX: 0000000000000001"
	else if (kind == 7)
		text = sprintf("7f3a1122%04x fn_%d+0x%x (/usr/lib/libc.so.6)", pick(65536), i, offset)
	else if (kind == 8)
		text = sprintf("%s (0x%s)", frame, address)
	else if (kind == 9)
		text = sprintf("#1 [ffffc90000013e00] fn_%d+%" (pick(2) ? "x" : "d") " at %s", i, offset, address)
	else if (kind == 10)
		text = sprintf("(XEN)   [<ffff82d040%06x>] fn_%d+0x%x/0x%x", pick(2 ^ 24), i, offset, offset + 7)
	else
		text = sprintf("%c%c+0x/ %x: [<", 33 + pick(7), 128 + pick(128), pick(2 ^ 40))
	print noise() text (pick(5) ? "" : "\r") >"random.log"
	print (kind < 6 || kind == 8 || kind == 9 || text ~ /^RAX/ ? truth : "-") >"random.truth"
}

BEGIN {
	srand(seed)
	COUNT = 4000
	BASE = 0x81000000
	for (i = 0; i < COUNT; i++)
		size[i] = 16 * (1 + pick(400))
	lay_out(start, size)
	printf "ffffffff%08x T _stext\n", BASE >"random.map"
	for (i = 0; i < COUNT; i++)
		printf "ffffffff%08x T fn_%d\n", start[i], i >"random.map"
	printf "ffffffff%08x T _etext\n", start[COUNT] >"random.map"

	slide = pick(4) * 2 ^ 21
	if (seed % 4 == 0) {
		for (i = 0; i < COUNT; i += 1 + pick(5))
			size[i] += 16
		lay_out(start, size)
	}
	for (line = 0; line < 200; line++)
		print_line()
}
