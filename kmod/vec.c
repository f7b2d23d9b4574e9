// SPDX-License-Identifier: GPL-2.0-or-later
/* Grows and frees arrays. */
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/vmalloc.h>

#include "vec.h"

/* With these flags kvmalloc() would reclaim and compact for contiguous pages, at any size. */
void *kmapx_alloc(size_t size)
{
	if (size > PAGE_SIZE << PAGE_ALLOC_COSTLY_ORDER)
		return __vmalloc(size, KMAPX_GFP);
	return kvmalloc(size, KMAPX_GFP);
}

int __kmapx_vec_grow(void **at, size_t count, size_t *room, size_t more, size_t size)
{
	size_t wanted = max(count + more, *room * 2);
	void *bigger;

	if (wanted > INT_MAX / size)
		return -ENOMEM;
	bigger = kmapx_alloc(wanted * size);
	if (!bigger)
		return -ENOMEM;
	if (count)
		memcpy(bigger, *at, count * size);
	kvfree(*at);
	*at = bigger;
	*room = wanted;
	return 0;
}
