/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The things that "kmapx check" can look at. Each prints findings. */
#ifndef KMAPX_KMAPX_CHECK_H
#define KMAPX_KMAPX_CHECK_H

#include "cli.h"

enum finding {
	FINDING_OK,
	FINDING_NOTE,
	FINDING_PROBLEM,
};

void check_say(enum finding finding, const char *subject, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

void check_machine(void);
void check_module(bool loaded);
void check_signing(bool loaded);
void check_features(void);
void check_elf(const char *path);
void check_dump(const char *path);
void check_recording(const char *path);

#endif
