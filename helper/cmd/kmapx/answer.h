/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Prints lookup's answers. */
#ifndef KMAPX_KMAPX_ANSWER_H
#define KMAPX_KMAPX_ANSWER_H

#include "model/history.h"
#include "types/types.h"

struct answer {
	const char *query;
	uint64_t address;
	/* Without a name, the answer is "unknown". */
	struct kmapx_symbol symbol;
	/* The query was a name, whose aliases only JSON lists. */
	bool is_by_name;
	/* If a module has left the address: the event that freed it, and what was there. */
	const struct kmapx_event *freed;
	struct kmapx_symbol gone;
	/* NULL unless members are to be named. */
	const struct kmapx_types *types;
};

void answer_print_text(const struct kmapx_snapshot *snap, const struct answer *answer);
/* It leaves the object open. */
void answer_print_json(const struct kmapx_snapshot *snap, const struct answer *answer);

#endif
