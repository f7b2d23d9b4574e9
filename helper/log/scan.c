// SPDX-License-Identifier: GPL-2.0-or-later
/* The classes of each byte. */
#include "log/scan.h"

#define STEM (KMAPX_NAME_BYTE | KMAPX_STEM_BYTE)

/* clang-format off */
const uint8_t kmapx_byte_classes[256] = {
	['0' ... '9'] = STEM | KMAPX_HEX_DIGIT | KMAPX_DIGIT,
	['a' ... 'f'] = STEM | KMAPX_HEX_DIGIT,
	['A' ... 'F'] = STEM | KMAPX_HEX_DIGIT,
	['g' ... 'z'] = STEM,
	['G' ... 'Z'] = STEM,
	['_'] = STEM, ['.'] = KMAPX_NAME_BYTE, ['$'] = STEM,

	[' '] = KMAPX_JOINER | KMAPX_AFTER_KEY | KMAPX_SPACE,
	[':'] = KMAPX_JOINER | KMAPX_AFTER_KEY,
	['"'] = KMAPX_AFTER_KEY, ['='] = KMAPX_AFTER_KEY,
	['['] = KMAPX_JOINER, [']'] = KMAPX_JOINER, ['<'] = KMAPX_JOINER, ['>'] = KMAPX_JOINER,
	['('] = KMAPX_JOINER, [')'] = KMAPX_JOINER, ['{'] = KMAPX_JOINER, ['}'] = KMAPX_JOINER,
	['?'] = KMAPX_JOINER, ['*'] = KMAPX_JOINER, ['\''] = KMAPX_JOINER,
};
/* clang-format on */
