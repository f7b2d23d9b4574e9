// SPDX-License-Identifier: GPL-2.0-or-later
#include <linux/kernel.h>
#include <linux/string.h>

#include "vec.h"

int __kmapx_vec_grow(void **at, size_t count, size_t *room, size_t more, size_t size)
{
	size_t wanted = max(count + more, *room * 2);
	void *bigger;

	/* kvmalloc() warns beyond INT_MAX. */
	if (wanted > INT_MAX / size)
		return -ENOMEM;
	bigger = kvmalloc_array(wanted, size, KMAPX_GFP);
	if (!bigger)
		return -ENOMEM;
	if (count)
		memcpy(bigger, *at, count * size);
	kvfree(*at);
	*at = bigger;
	*room = wanted;
	return 0;
}
