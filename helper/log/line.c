// SPDX-License-Identifier: GPL-2.0-or-later
/* Takes the colour codes out of a line, and reads what it says of its kernel. */
#include <ctype.h>

#include "log/line.h"
#include "util/lines.h"

#define DISORDER_SECONDS 2

/* The plain text has no blank but ' ', and none at its end. */
static int make_plain(struct kmapx_log_line *line, const char *text, size_t size)
{
	line->text.count = line->origins.count = 0;
	if (kmapx_array_reserve(&line->text, size + 1) || kmapx_array_reserve(&line->origins, size))
		return -ENOMEM;
	line->text.count = kmapx_text_clean(line->text.at, text, size, KMAPX_TEXT_LOG,
					    line->origins.at);
	line->origins.count = line->text.count;
	return 0;
}

static const char *text_after(const char *text, const char *label)
{
	const char *found = strstr(text, label);

	return found ? found + strlen(label) + strspn(found + strlen(label), " ") : NULL;
}

static void take_release(struct kmapx_log_line *line, const char *word)
{
	size_t length = strcspn(word, " ");

	if (isdigit((unsigned char)*word) && memchr(word, '.', length) &&
	    length < sizeof(line->release))
		snprintf(line->release, sizeof(line->release), "%.*s", (int)length, word);
}

/* "... Not tainted RELEASE #1 ... BUILD-ID", or "Tainted: G W" in place of the first words. */
static void read_taint_line(struct kmapx_log_line *line, const char *rest)
{
	const char *word = strstr(rest, " #"), *last = strrchr(rest, ' ');

	if (!word || !isdigit((unsigned char)word[2]))
		return;
	while (word > rest && word[-1] == ' ')
		word--;
	while (word > rest && word[-1] != ' ' && word[-1] != '(')
		word--;
	take_release(line, word);
	if (strlen(last + 1) != (size_t)2 * KMAPX_BUILD_ID_MAX ||
	    !kmapx_build_id_parse(last + 1, &line->build_id))
		line->build_id.size = 0;
}

static void read_kaslr(struct kmapx_log_line *line, const char *rest)
{
	const char *base = text_after(rest, " from ");

	line->kaslr = (struct kmapx_kaslr){ 0 };
	line->has_kaslr = kmapx_starts_with(rest, "disabled") ||
			  (base && kmapx_has_hex_prefix(rest) && kmapx_has_hex_prefix(base) &&
			   kmapx_scan_hex(rest + 2, &line->kaslr.slide) &&
			   kmapx_scan_hex(base + 2, &line->kaslr.base) % 8 == 0 &&
			   line->kaslr.base);
}

/* Lines from different CPUs can be a little out of order. */
static void read_clock(struct kmapx_log_line *line)
{
	uint64_t seconds;

	line->clock_restarts = false;
	if (!kmapx_stamp_read(line->text.at, &line->stamp) ||
	    line->stamp.kind != KMAPX_STAMP_PRINTK)
		return;
	seconds = line->stamp.ns / KMAPX_SECOND_NS;
	line->clock_restarts = seconds < line->seconds &&
			       line->seconds - seconds > DISORDER_SECONDS;
	line->seconds = seconds;
}

/* Process 1 is called "swapper" until the kernel has freed its init code and runs user space's. */
static enum kmapx_stage read_stage(const char *text)
{
	const char *task = strstr(text, " Comm: ");

	if (task && !kmapx_starts_with(task, " Comm: swapper"))
		return KMAPX_STAGE_OTHER_TASK;
	if (task)
		return strstr(text, "PID: 1 ") ? KMAPX_STAGE_BOOTING : KMAPX_STAGE_IDLE_TASK;
	if (strstr(text, "PANIC: early exception"))
		return KMAPX_STAGE_BOOTING;
	return strstr(text, "Freeing unused kernel") ? KMAPX_STAGE_INIT_FREED : KMAPX_STAGE_UNSAID;
}

static void read_statements(struct kmapx_log_line *line)
{
	const char *text = line->text.at, *rest;

	line->has_kaslr = false;
	line->release[0] = '\0';
	line->build_id.size = 0;
	line->text_address = 0;
	line->stage = read_stage(text);
	/* journalctl puts these between boots. */
	line->starts_boot = kmapx_starts_with(text, "-- Boot ") ||
			    kmapx_starts_with(text, "-- Reboot ");
	if ((rest = text_after(text, "Linux version "))) {
		const char *end = strchrnul(rest, ' ');

		/* The banner goes on to say who built it. Prose goes on otherwise. */
		if (!*end || end[1] == '(' || end[1] == '#')
			take_release(line, rest);
		line->starts_boot = line->release[0];
	} else if ((rest = text_after(text, "# os release :"))) {
		take_release(line, rest);
	} else if ((rest = strstr(text, "ainted"))) {
		read_taint_line(line, rest);
	} else if ((rest = text_after(text, "Kernel Offset:"))) {
		read_kaslr(line, rest);
	} else if ((rest = text_after(text, " .text @ 0x"))) {
		kmapx_scan_hex(rest, &line->text_address);
	}
}

int kmapx_log_line_read(struct kmapx_log_line *line, const char *text, size_t size,
			unsigned int bits)
{
	line->number += !line->is_unfinished;
	line->is_unfinished = size && text[size - 1] != '\n' && text[size - 1] != '\r';
	if (make_plain(line, text, size))
		return -ENOMEM;
	read_clock(line);
	read_statements(line);
	return kmapx_log_line_find_mentions(line, bits);
}

void kmapx_log_line_deinit(struct kmapx_log_line *line)
{
	free(line->text.at);
	free(line->origins.at);
	free(line->mentions.at);
}
