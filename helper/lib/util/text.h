/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes numbers and modules' names off the start of a text. */
#ifndef KMAPX_UTIL_TEXT_H
#define KMAPX_UTIL_TEXT_H

#include "common/core.h"

#define KMAPX_HEX_DIGITS "0123456789abcdefABCDEF"

/* What follows a module's @name at the start of @text, where '-' may stand for '_'; or NULL. */
const char *kmapx_skip_module_name(const char *text, const char *name);

size_t kmapx_scan_hex(const char *text, uint64_t *value);
bool kmapx_parse_hex(const char *text, uint64_t *value);
bool kmapx_parse_decimal(const char *text, uint64_t *value);

static inline bool kmapx_has_hex_prefix(const char *text)
{
	return text[0] == '0' && (text[1] == 'x' || text[1] == 'X');
}

#endif
