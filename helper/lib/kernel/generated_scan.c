// SPDX-License-Identifier: LGPL-2.1-or-later
/* Adds the code that the running kernel has generated, which the module does not list. */
#include "kernel/generated.h"
#include "kernel/host.h"
#include "util/lines.h"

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

	all->draft->caps.lists_idle_code = true;
	if (kmapx_lines_open(&lines, "/proc/kallsyms", &ignored))
		return 0;
	while (!err && kmapx_lines_next(&lines, &ignored) > 0)
		if (strchr(lines.text, '[') && !kmapx_kallsyms_parse(lines.text, &line) &&
		    kmapx_kallsyms_is_generated(&line))
			err = kmapx_generated_add_line(all, &line);
	kmapx_lines_close(&lines);
	return err;
}

bool kmapx_kprobes_may_be_set(void)
{
	return !is_empty("/sys/kernel/debug/kprobes/list");
}

bool kmapx_functions_may_be_traced(void)
{
	return !is_empty("/sys/kernel/tracing/enabled_functions");
}

int kmapx_generated_scan(struct kmapx_generated *all)
{
	bool has_trampolines = false;
	int err = kmapx_generated_add_bpf(all, &has_trampolines);

	/* Only kallsyms lists the rest, and it is slow: go there only if any can be in use. */
	if (!err && !all->draft->caps.lists_idle_code &&
	    (has_trampolines || kmapx_kprobes_may_be_set() || kmapx_functions_may_be_traced()))
		err = add_from_kallsyms(all);
	return err;
}
