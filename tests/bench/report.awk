# SPDX-License-Identifier: GPL-2.0-or-later
# Turns "NAME NUMBER" lines into tables. Times are in microseconds.

{ at[$1] = $2; second[$1] = $3 }

function ms(us) {
	return sprintf(us < 10000 ? "%.2f ms" : "%.0f ms", us / 1000)
}

function row(work, ours, peer, theirs) {
	printf "| %s | %s | %s | %s | %.2f |\n", work, ms(ours), peer, ms(theirs), theirs / ours
}

function record_row(work, name) {
	row("`kmapx-perf record` for 10 s, " work, at[name ".kmapx-perf"], "`perf record`", at[name ".perf"])
}

END {
	print "| Work | Time | Beside | Time | Times as fast |"
	print "|---|--:|---|--:|--:|"
	row("Read `symbols` again", at["warm.20"], "`/proc/kallsyms`", at["kallsyms.20"])
	row("The first read", at["cold.20"], "`/proc/kallsyms`", at["kallsyms.20"])
	row("Has anything changed?", at["changed.20"], "`/proc/kallsyms`", at["kallsyms.20"])
	row("`kmapx lookup NAME`", at["lookup.name"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("`kmapx lookup --json NAME`", at["lookup.json"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("`kmapx lookup ADDRESS`", at["lookup.address"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("`kmapx lookup PATTERN`", at["lookup.pattern"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("The lookup that makes the index", at["lookup.first"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("`kmapx lookup NAME` without the module", at["lookup.kcore"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("Open, and name one address", at["kmapx.open"], "bcc", at["bcc.open"])
	row("100,000 further addresses", at["kmapx.further"], "bcc", at["bcc.further"])
	if (at["native.bcc"])
		row("The same, on the host's CPU", at["native.kmapx"], "bcc", at["native.bcc"])
	row("Refresh after a module loads", at["kmapx.refresh"], "an open with no index", at["unindexed.open"])
	row("`kmapx-elf --symbols-only`", at["elf"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("`kmapx-elf`, with types and unwind tables", at["elf-usual"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	row("`kmapx save --full`", at["save-full"], "`perf kallsyms NAME`", at["perf-kallsyms"])
	if (at["addr2line"] * 500 < at["symbolizer"])
		row("A million addresses", at["bulk"], "`addr2line -f`, from 2,000", at["addr2line"] * 500)
	else
		row("A million addresses", at["bulk"], "`llvm-symbolizer`", at["symbolizer"])
	row("`kmapx-perf inject`, 1 GB", at["inject"], "`perf inject`", at["perf-inject"])
	record_row("idle", "record.idle")
	record_row("idle, the first time", "record.idle.first")
	record_row("busy", "record.busy")
	record_row("busy, the first time", "record.busy.first")
	row("Loading another module", at["load.with"], "without kmapx", at["load.without"])

	print "\n| Memory and growth | Measured |\n|---|---|"
	printf "| Resident after those addresses: libkmapx, with no index, and bcc | %.1f, %.1f, %.1f MiB |\n",
		at["kmapx.kib"] / 1024, at["unindexed.kib"] / 1024, at["bcc.kib"] / 1024
	printf "| `kmapx-elf`, `kmapx-perf inject` | %.0f MiB, %.0f MiB |\n", at["elf.kib"] / 1024, at["inject.kib"] / 1024
	printf "| The module before its first read: code and data, and all with a full log | %.0f KiB, %.0f KiB |\n",
		at["idle.bytes"] / 1024, at["idle.kib"]
	printf "| Cache given back, a symbol: 20 and 200 modules | %.0f and %.0f bytes |\n",
		at["cache.20"] * 1024 / at["symbols.20"], at["cache.200"] * 1024 / at["symbols.200"]
	printf "| 200 modules: first read, again, changed? | %s, %s, %s |\n", ms(at["cold.200"]), ms(at["warm.200"]), ms(at["changed.200"])
	printf "| 1,000 tries to keep a snapshot open | %d opened, %.0f MiB |\n", at["hoard"], second["hoard"] / 1024
	printf "| `kmapx-elf --symbols-only` on ten times the symbols | %.1f times the time, %.1f times the memory |\n",
		at["large"] / at["usual"], at["large.kib"] / at["usual.kib"]
	printf "| `kmapx layout` on a list of 10,000 modules, and of 40,000 | %s, %s |\n", ms(at["layout.10000"]), ms(at["layout.40000"])
	printf "| Ten times the modules, events and questions: `lookup`, `decode`, `check` | %.1f, %.1f, %.1f times the time |\n",
		at["many.lookup.10000"] / at["many.lookup.1000"], at["many.decode.10000"] / at["many.decode.1000"],
		at["many.check.10000"] / at["many.check.1000"]
	printf "| Two million symbols: `save`, `symbols`, `symbols -J` | %.0f, %.0f, %.0f MiB |\n",
		at["save.kib"] / 1024, at["aligned.kib"] / 1024, at["json.kib"] / 1024
	printf "| CPU time to build the module, and the declarations' part | %.0f s, %.0f s |\n",
		at["build.whole"] / 1e6, (at["build.declarations"] - at["build.nothing"]) / 1e6
}
