/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Shows on a terminal how far long work has come. */
#ifndef KMAPX_PROGRESS_H
#define KMAPX_PROGRESS_H

#include <stdint.h>

void progress_begin(const char *what);
/* The line goes away when @done reaches @total. */
void progress_show(uint64_t done, uint64_t total);

#endif
