// SPDX-License-Identifier: GPL-2.0-or-later
/* Adds the code that the running kernel has generated, which the module does not list. */
#include "source/generated.h"
#include "lines.h"
#include "refine/refine.h"
#include "source/host.h"

static bool is_empty(const char *path)
{
	char word[2];

	return kmapx_read_word(path, word, sizeof(word)) == 0 && !word[0];
}

static int add_from_kallsyms(struct kmapx_generated *all)
{
	struct kmapx_kallsyms_line line;
	struct kmapx_error ignored;
	struct kmapx_lines lines;
	int err = 0;

	if (kmapx_lines_open(&lines, "/proc/kallsyms", &ignored))
		return 0;
	while (!err && kmapx_lines_next(&lines, &ignored) > 0)
		if (strchr(lines.text, '[') && !kmapx_kallsyms_parse(lines.text, &line) &&
		    line.address && kmapx_kallsyms_is_pseudo(&line))
			err = kmapx_generated_add(all, &line, 0);
	kmapx_lines_close(&lines);
	return err;
}

int kmapx_refine_add_generated_code(struct kmapx_map *map, struct kmapx_error *error)
{
	struct kmapx_generated all = { .map = map };
	bool has_trampolines = false;
	int err = kmapx_generated_add_bpf(&all, &has_trampolines);

	/* Only kallsyms lists the rest, and it is slow: go there only if there can be any. */
	if (!err && (has_trampolines || !is_empty("/sys/kernel/debug/kprobes/list") ||
		     !is_empty("/sys/kernel/tracing/enabled_functions")))
		err = add_from_kallsyms(&all);
	if (kmapx_generated_finish(&all) || err)
		return kmapx_fail_memory(error);
	return 0;
}
