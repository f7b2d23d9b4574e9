/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Which folder gets an exact recording's files. These exit on failure. */
#ifndef KMAPX_CACHE_CHOICE_H
#define KMAPX_CACHE_CHOICE_H

/* The value of --buildid-dir. */
extern const char *cache_option;

/* The build-id cache that perf uses. */
const char *cache_of_perf(void);
/*
 * NULL if that can be written to. If not, the whole path of a folder that it makes beside
 * @output, which may be NULL or "-" for standard output.
 */
const char *cache_choose_own(const char *output);

#endif
