// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Finds the stacks that are user space's. bpftrace prints those just like the kernel's, and both
 * have a "memcpy". But the kernel's ends in its own entry code.
 */
#include "log/log.h"

static bool is_user_stack(const struct kmapx_stack *stack)
{
	return stack->ends_unknown && stack->nr_unknown >= stack->nr_known;
}

/* Whether @line holds only an address, or only a frame as bpftrace prints it. */
static bool is_stack_entry(const struct kmapx_log_line *line)
{
	const struct kmapx_mention *mention = line->mentions.at;

	if (!kmapx_log_line_is_one_mention(line))
		return false;
	return !mention->frame || mention->parsed.is_bare;
}

static bool was_ever_known(const struct kmapx_mention *mention, const struct kmapx_view *now,
			   struct kmapx_moments *moments)
{
	if (kmapx_mention_is_known(mention, now))
		return true;
	return moments->snap->loads && kmapx_mention_is_known(mention, &moments->ever);
}

void kmapx_stacks_learn(struct kmapx_stacks *stacks, const struct kmapx_log_line *line,
			const struct kmapx_view *now, struct kmapx_moments *moments)
{
	const struct kmapx_mention *mention = line->mentions.at;
	struct kmapx_stack *stack = &stacks->current;

	if (!is_stack_entry(line)) {
		if (is_user_stack(stack))
			xarray_push(&stacks->of_user_space, *stack);
		*stack = (struct kmapx_stack){ 0 };
		return;
	}
	if (!stack->first_line) {
		/* A list of bare addresses is no stack. */
		if (!mention->frame)
			return;
		stack->first_line = line->number;
	}
	stack->last_line = line->number;
	if (mention->frame)
		stack->ends_unknown = !was_ever_known(mention, now, moments);
	else
		stack->ends_unknown = !(mention->address >> (now->snap->kernel.bits - 1));
	if (stack->ends_unknown)
		stack->nr_unknown++;
	else
		stack->nr_known++;
}

bool kmapx_stacks_is_user_line(const struct kmapx_stacks *stacks, size_t line)
{
	const struct kmapx_stack *list = stacks->of_user_space.at;
	size_t i;

	if (line >= stacks->current.first_line && line <= stacks->current.last_line)
		return is_user_stack(&stacks->current);
	kmapx_array_bisect(i, &stacks->of_user_space, list[i].last_line < line);
	return i < stacks->of_user_space.count && list[i].first_line <= line;
}
