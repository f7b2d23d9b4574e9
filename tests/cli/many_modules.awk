# SPDX-License-Identifier: GPL-2.0-or-later
# From "count": a saved file with that many modules that stay, and as many that have taken turns at
# one address. Each has a cleanup_module. "now.kmapx" has no history, and "past.kmapx" has one.
# Module stayN is loaded at second 10 N + 11. goneN comes a second later, and goes two after that.

function title(file, table, rows, columns, more) {
	print "# kmapx " table " 1 generation=9 rows=" rows " arch=x86_64 release=6.1.0-test endian=little bits=64" \
	      " page_size=0x1000 boot_id=11111111-2222-3333-4444-555555555555 kallsyms_all=1" more >file
	print "# " columns >file
}

# The address at @offset in page @page of the modules' area. Page 0 is the shared one.
function address(page, offset) {
	return sprintf("0xffffffffc%04x%03x", page, offset)
}

function row(name, page, state, id) {
	return name " " address(page, 0) " " address(page, 0) " 0x1000 0x1000 " state " " id " -"
}

function region(name, page) {
	return name " text " address(page, 0) " 0x1000"
}

function symbols(name, page) {
	return address(page, 0) " 0x40 t " name "_work " name " func elf\n" \
	       address(page, 64) " 0x20 t cleanup_module " name " func elf"
}

function event(type, second, name, page, state, id) {
	print type, second "000000000", second "000000000", (type == "unload" ? 5 : 3) >"past.kmapx"
	print row(name, page, state, id) "\n1\n" region(name, page) >"past.kmapx"
	if (type == "unload")
		print symbols(name, page) >"past.kmapx"
}

function tables(file,    i) {
	title(file, "modules", count, "name base text_start text_size core_size state load_id build_id")
	for (i = 0; i < count; i++)
		print row("stay" i, i + 1, "live", 2 * i + 1) >file
	title(file, "regions", count + 1, "owner kind start size")
	print "vmlinux text 0xffffffff81000000 0x1000" >file
	for (i = 0; i < count; i++)
		print region("stay" i, i + 1) >file
	title(file, "sections", 0, "owner name start size basis")
	title(file, "symbols", 2 * count + 1, "address size type name owner kind basis")
	print "0xffffffff81000000 0x1000 T _text vmlinux func gap" >file
	for (i = 0; i < count; i++)
		print symbols("stay" i, i + 1) >file
}

BEGIN {
	tables("now.kmapx")
	tables("past.kmapx")
	end = (10 * count + 20) "000000000"
	title("past.kmapx", "history", 3 * count, "type time_ns mono_ns count",
	      " since_ns=1000000000 since_mono_ns=1000000000 until_ns=" end " until_mono_ns=" end)
	for (i = 0; i < count; i++) {
		event("load", 10 * i + 11, "stay" i, i + 1, "loading", 2 * i + 1)
		event("load", 10 * i + 12, "gone" i, 0, "loading", 2 * i + 2)
		event("unload", 10 * i + 14, "gone" i, 0, "unloading", 2 * i + 2)
	}
}
