// SPDX-License-Identifier: LGPL-2.1-or-later
/* Makes room in an array. */
#include <stdlib.h>
#include <string.h>

#include "util/array.h"

/* @at points at the array's pointer, whatever its type. */
int kmapx_array_grow(void *at, size_t *room, size_t wanted, size_t size)
{
	void *elements;

	if (wanted < *room * 2)
		wanted = *room * 2;
	if (wanted < 8)
		wanted = 8;
	memcpy((void *)&elements, at, sizeof(elements));
	elements = reallocarray(elements, wanted, size);
	if (!elements)
		return -ENOMEM;
	memcpy(at, (void *)&elements, sizeof(elements));
	*room = wanted;
	return 0;
}
