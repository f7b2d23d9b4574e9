// SPDX-License-Identifier: GPL-2.0-or-later
/* Keeps a line of progress up to date on a terminal. */
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"

#define INTERVAL_MS 250

static const char *label;
static uint64_t last_ms;
static bool shown;

static uint64_t now_ms(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

void progress_begin(const char *what)
{
	label = isatty(STDERR_FILENO) ? what : NULL;
	last_ms = now_ms();
}

void progress_show(uint64_t done, uint64_t total)
{
	if (label && done >= total && shown) {
		fputs("\r\033[K", stderr);
		shown = false;
	} else if (label && done < total && now_ms() - last_ms >= INTERVAL_MS) {
		fprintf(stderr, "\r%s: %3.0f%%", label, 100.0 * (double)done / (double)total);
		last_ms = now_ms();
		shown = true;
	}
}
