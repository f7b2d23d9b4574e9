# SPDX-License-Identifier: GPL-2.0-or-later
# From "seed": a saved file in which five modules take turns at one address, and a log of that boot
# with random timestamps, prefixes and cuts. It needs TZ=UTC. For each line of the log, random.truth
# has the function that it shows, and 1 if that must be the only name in its note.

function pick(count) {
	return int(rand() * count)
}

function pick_from(list,    words) {
	return words[1 + pick(split(list, words, "|"))]
}

function title(table, rows, columns, more) {
	printf "# kmapx %s 1 generation=1 rows=%d arch=x86_64 endian=little bits=64%s\n# %s\n", table, rows, more, columns >SAVED
}

function event(type, time, module, state, id) {
	printf "%s %.0f %.0f %d\n", type, time * 1e9, (time + MONO) * 1e9, 3 + (type == "unload") >SAVED
	printf "mod_%d %s %s 0x1000 0x1000 %s %d -\n1\nmod_%d text %s 0x1000\n", module, PLACE, PLACE, state, id, module, PLACE >SAVED
	if (type == "unload")
		printf "%s 0x800 t fn_%d mod_%d func elf\n", PLACE, module, module >SAVED
}

function save(    i, keys) {
	title("modules", 0, "name base text_start text_size core_size state load_id build_id")
	title("regions", 1, "owner kind start size")
	print "vmlinux text 0xffffffff81000000 0x1000" >SAVED
	title("symbols", 1, "address size type name owner kind basis")
	print "0xffffffff81000000 0x1000 T _text vmlinux func elf" >SAVED
	keys = sprintf(" since_ns=%.0f since_mono_ns=%.0f until_ns=%.0f until_mono_ns=%.0f", 5e9, (5 + MONO) * 1e9, 9000e9, (9000 + MONO) * 1e9)
	keys = keys sprintf(" wall=0:%d%09d trace_clocks=local sched_lead_ns=%.0f:%.0f", BOOT, FRACTION * 1e9, LEAD * 1e9, LEAD * 1e9)
	title("history", 2 * STAYS, "type time_ns mono_ns count", keys)
	for (i = 0; i < STAYS; i++) {
		event("load", came[i], owner[i], "loading", i + 1)
		event("unload", went[i], owner[i], "unloading", i + 1)
	}
}

# The timestamp for a line at "time" on the log's clock. Sets "margin" to how far from a swap the line
# must be to get one name, and to -1 for a form that kmapx doesn't know.
function stamp(time,    kind, late, date, dmesg) {
	late = time + MONO + 0.9 * rand()
	date = BOOT + FRACTION + late
	dmesg = BOOT + (pick(2) ? FRACTION : 0) + time
	kind = pick(16)
	margin = kind < 5 ? 0.001 : kind < 12 ? 4.2 : -1
	if (kind == 0)
		return sprintf("%s[%12.6f%s] ", pick_from("|<4>|kern  :warn  : "), time, pick_from("| <    0.250000>"))
	if (kind == 1)
		return sprintf("%s4,%d,%.0f,-;", pick_from("|6.1.0-1-amd64,"), pick(9999), time * 1e6)
	if (kind == 2)
		return sprintf("  cat-%d  [001] d..1. %12.6f: probe: ", pick(9999), time + LEAD)
	if (kind == 3)
		return strftime("%b %e %T", date + pick(99)) sprintf(" box kernel: [%12.6f] ", time)
	if (kind == 4)
		return sprintf("{\"pri\":4,\"time\":%.6f,\"msg\":\"", time)
	if (kind == 5)
		return sprintf("[%12.6f] box kernel: ", pick(2) ? time : late)
	if (kind == 6)
		return strftime("[%a %b %e %T %Y] ", dmesg)
	if (kind == 7)
		return strftime("%FT%T", dmesg) sprintf(",%06d+00:00 ", dmesg % 1 * 1e6)
	if (kind == 8)
		return strftime(pick_from("%b %d %T|%FT%T+0000|%a %F %T UTC"), date) " box kernel: "
	if (kind == 9)
		return strftime("%FT%T", date + 7200) sprintf(".%06d+02:00 box kernel: ", date % 1 * 1e6)
	if (kind == 10)
		return sprintf("%.6f box kernel: ", date)
	if (kind == 11)
		return sprintf("cat %d [001] %12.6f: ", pick(9999), time + (pick(2) ? MONO : 0))
	if (kind == 12)
		return strftime(pick_from("%d.%m.%Y %T |%m/%d %H:%M |[%T] |%Y%m%d-%H%M%S |  %s "), date)
	if (kind == 13)
		return sprintf(pick_from("[%.1f] |t=%.3f |  %d: |[<%12.6f>] "), time)
	return pick_from("|pointer |kern  :warn  : ")
}

function print_line(stay, time,    text, prefix, offset, is_whole, is_alone) {
	text = stamp(time)
	prefix = pick_from("|||kern.log:|x.1:77:|> |\033[35mlog\033[m:|web_1 ] | |192.0.2.1: ")
	# A shipper's date is all that a line with no time of its own has.
	if (!pick(5) && text ~ /[0-9]/)
		prefix = strftime("%FT%T.5Z stdout F ", BOOT + time + 3 + pick(200))
	offset = pick(0x800)
	text = prefix text sprintf(pick_from("ffffffffc0400%03x|RAX: ffffffffc0400%03x RBX: 1|[<ffffffffc0400%03x>]"), offset + !offset)
	is_whole = pick(4)
	if (!is_whole)
		text = substr(text, 1, length(text) - pick(30)) pick_from("|>")
	is_alone = is_whole && margin > 0 && time - came[stay] > margin && went[stay] - time > margin
	print text >"random.log"
	print "fn_" owner[stay], is_alone >"random.truth"
}

BEGIN {
	srand(seed)
	SAVED = "random.kmapx"
	PLACE = "0xffffffffc0400000"
	STAYS = 100
	BOOT = 1780000000 + pick(3e7)
	FRACTION = pick(1000) / 1000
	# How far CLOCK_MONOTONIC and sched_clock() are ahead of the log's clock.
	MONO = pick(4000) / 1000 - 2
	LEAD = pick(4000) / 1000 - 2
	time = 10
	for (i = 0; i < STAYS; i++) {
		owner[i] = pick(5)
		came[i] = time += 0.001 + pick(2) * rand()
		went[i] = time += 0.01 + (pick(2) ? 20 : 1) * rand()
	}
	save()
	for (i = 0; i < STAYS; i++)
		for (n = 0; n < 3; n++)
			print_line(i, came[i] + (n + 0.01 + 0.98 * rand()) / 3 * (went[i] - came[i]))
}
