// SPDX-License-Identifier: LGPL-2.1-or-later
/* Build-ids to and from hex. */
#include "util/build_id.h"
#include "util/text.h"

/* "-" is an unknown id. */
bool kmapx_build_id_parse(const char *text, struct kmapx_build_id *id)
{
	uint64_t byte;

	*id = (struct kmapx_build_id){ 0 };
	if (strcmp(text, "-") == 0)
		return true;
	for (; *text; text += 2) {
		if (kmapx_scan_hex((char[]){ text[0], text[1], '\0' }, &byte) != 2 ||
		    id->size == sizeof(id->bytes))
			return false;
		id->bytes[id->size++] = (uint8_t)byte;
	}
	return id->size > 0;
}

struct kmapx_build_id_text kmapx_build_id_format(const struct kmapx_build_id *id)
{
	struct kmapx_build_id_text out = { "-" };

	for (size_t i = 0; i < id->size; i++)
		snprintf(out.text + 2 * i, 3, "%02x", id->bytes[i]);
	return out;
}
