// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the colour codes out of a line, and reads what it says of its kernel. */
#include <ctype.h>

#include "alloc/alloc.h"
#include "log/line.h"

/* Lines from different CPUs can be this far out of order. */
#define DISORDER_SECONDS 2

/* What follows @label and any spaces in @text, or NULL. */
static const char *text_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	if (!found)
		return NULL;
	found += strlen(label);
	return found + strspn(found, " ");
}

static void read_release(struct kmapx_log_line *line, const char *word)
{
	size_t length = strcspn(word, " ");
	bool is_version = isdigit((unsigned char)*word) && memchr(word, '.', length);

	if (is_version && length < sizeof(line->release))
		snprintf(line->release, sizeof(line->release), "%.*s", (int)length, word);
}

/* @rest follows "Linux version". The banner goes on to say who built it, and prose doesn't. */
static void read_banner(struct kmapx_log_line *line, const char *rest)
{
	const char *end = strchrnul(rest, ' ');

	if (!*end || end[1] == '(' || end[1] == '#')
		read_release(line, rest);
	line->starts_boot = line->release[0];
}

/* "... Not tainted RELEASE #1 ... BUILD-ID", or "Tainted: G W" in place of the first words. */
static void read_taint_line(struct kmapx_log_line *line, const char *rest)
{
	const char *word = strstr(rest, " #");
	const char *last_word;

	if (!word || !isdigit((unsigned char)word[2]))
		return;
	while (word > rest && word[-1] == ' ')
		word--;
	while (word > rest && word[-1] != ' ' && word[-1] != '(')
		word--;
	read_release(line, word);

	last_word = strrchr(rest, ' ') + 1;
	if (strlen(last_word) != (size_t)2 * KMAPX_BUILD_ID_MAX ||
	    !kmapx_build_id_parse(last_word, &line->build_id))
		line->build_id.size = 0;
}

/* @rest follows "Kernel Offset:". */
static bool parse_kaslr(const char *rest, struct kmapx_kaslr *kaslr)
{
	const char *base = text_after(rest, " from ");

	*kaslr = (struct kmapx_kaslr){ 0 };
	if (kmapx_starts_with(rest, "disabled"))
		return true;
	if (!base || !kmapx_has_hex_prefix(rest) || !kmapx_has_hex_prefix(base))
		return false;
	if (!kmapx_scan_hex(rest + 2, &kaslr->slide))
		return false;
	/* A base that doesn't have 8 or 16 digits has been cut short. */
	return kmapx_scan_hex(base + 2, &kaslr->base) % 8 == 0 && kaslr->base;
}

/* Process 1 is called "swapper" until the kernel has freed its init code and runs user space's. */
static enum kmapx_stage read_stage(const char *text)
{
	const char *task = strstr(text, " Comm: ");

	if (task) {
		if (!kmapx_starts_with(task, " Comm: swapper"))
			return KMAPX_STAGE_OTHER_TASK;
		return strstr(text, "PID: 1 ") ? KMAPX_STAGE_BOOTING : KMAPX_STAGE_IDLE_TASK;
	}
	if (strstr(text, "PANIC: early exception"))
		return KMAPX_STAGE_BOOTING;
	if (strstr(text, "Freeing unused kernel"))
		return KMAPX_STAGE_INIT_FREED;
	return KMAPX_STAGE_UNKNOWN;
}

/* Reads what a line says of its kernel. Only the first of these labels that it has counts. */
static void read_statement(struct kmapx_log_line *line)
{
	const char *text = line->text.at;
	const char *banner = text_after(text, "Linux version ");
	const char *perf_header = text_after(text, "# os release :");
	const char *taint = strstr(text, "ainted"); /* "Not tainted" and "Tainted:" */
	const char *kaslr = text_after(text, "Kernel Offset:");
	const char *text_address = text_after(text, " .text @ 0x");

	line->has_kaslr = false;
	line->release[0] = '\0';
	line->build_id.size = 0;
	line->text_address = 0;
	/* journalctl puts these between boots. */
	line->starts_boot = kmapx_starts_with(text, "-- Boot ") ||
			    kmapx_starts_with(text, "-- Reboot ");

	if (banner)
		read_banner(line, banner);
	else if (perf_header)
		read_release(line, perf_header);
	else if (taint)
		read_taint_line(line, taint);
	else if (kaslr)
		line->has_kaslr = parse_kaslr(kaslr, &line->kaslr);
	else if (text_address)
		kmapx_scan_hex(text_address, &line->text_address);
}

static void read_clock(struct kmapx_log_line *line)
{
	uint64_t seconds;

	line->clock_restarts = false;
	if (!kmapx_stamp_read(line->text.at, &line->stamp) ||
	    line->stamp.kind != KMAPX_STAMP_PRINTK)
		return;
	seconds = line->stamp.ns / KMAPX_SECOND_NS;
	line->clock_restarts = seconds + DISORDER_SECONDS < line->seconds;
	line->seconds = seconds;
}

void kmapx_log_line_read(struct kmapx_log_line *line, const char *text, size_t size,
			 unsigned int bits)
{
	if (!line->is_unfinished)
		line->number++;
	line->is_unfinished = size && text[size - 1] != '\n' && text[size - 1] != '\r';

	line->text.count = 0;
	xarray_reserve(&line->text, size + 1);
	/* @origins is as long as @text, and its own count stays 0. */
	xarray_reserve(&line->origins, size);
	line->text.count = kmapx_text_clean(line->text.at, text, size, KMAPX_TEXT_LOG,
					    line->origins.at);

	read_clock(line);
	line->stage = read_stage(line->text.at);
	read_statement(line);
	kmapx_log_line_find_mentions(line, bits);
}

void kmapx_log_line_deinit(struct kmapx_log_line *line)
{
	free(line->text.at);
	free(line->origins.at);
	free(line->mentions.at);
}
