// SPDX-License-Identifier: GPL-2.0-or-later
/* Allocates buffers of any size, and grows arrays. */
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "vec.h"

void *kmapx_alloc(size_t size)
{
	/* With our flags, kvmalloc() would reclaim and compact for contiguous pages at any size. */
	if (size > PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)
		return __vmalloc(size, KMAPX_GFP);
	return kvmalloc(size, KMAPX_GFP);
}

int __kmapx_vec_grow(void **at, size_t count, size_t *room, size_t more, size_t size)
{
	size_t new_room = max(count + more, *room * 2);
	void *bigger;

	if (new_room > INT_MAX / size)
		return -ENOMEM;
	bigger = kmapx_alloc(new_room * size);
	if (!bigger)
		return -ENOMEM;

	if (count)
		memcpy(bigger, *at, count * size);
	kvfree(*at);
	*at = bigger;
	*room = new_room;
	return 0;
}
