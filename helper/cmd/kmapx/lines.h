/* SPDX-License-Identifier: GPL-2.0-or-later */
/* --lines, for "kmapx decode" and "kmapx lookup". Without that option, these functions do nothing.
 */
#ifndef KMAPX_KMAPX_LINES_H
#define KMAPX_KMAPX_LINES_H

#include "model/snapshot.h"

extern bool lines_wanted;

/* Prepares for the symbols of any snapshot of @snap's kernel. Exits if libdw is missing. */
void lines_open(struct kmapx_snapshot *snap);
void lines_close(void);

/*
 * Prints " at FILE:LINE" and any inlined calls for the code at @offset in @symbol, or nothing. A
 * return address gets the line of its call, and so does a function's very end. @snap is the
 * snapshot in use, for the message about a missing file.
 */
void lines_print(const struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
		 uint64_t offset, bool is_return);
/* Like lines_print() for an exact address, as a further member of a JSON object. */
void lines_print_json(const struct kmapx_snapshot *snap, const struct kmapx_symbol *symbol,
		      uint64_t offset);

#endif
