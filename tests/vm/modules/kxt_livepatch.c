// SPDX-License-Identifier: GPL-2.0-or-later
/* Patches /proc/cmdline. klpify turns the two placeholders into a livepatch relocation. */
#include <linux/livepatch.h>
#include <linux/module.h>
#include <linux/seq_file.h>

asm(".weak \".klp.sym.vmlinux.version_proc_show,0\"\n"
    ".pushsection .kxt, \"aw\"\n"
    ".quad \".klp.sym.vmlinux.version_proc_show,0\"\n"
    ".popsection\n"
    ".pushsection .klp.rela.vmlinux..kxt, \"\"\n"
    ".byte 0\n"
    ".popsection");

static int kxt_cmdline_show(struct seq_file *file, void *unused)
{
	seq_puts(file, "patched\n");
	return 0;
}

static struct klp_func funcs[] = {
	{ .old_name = "cmdline_proc_show", .new_func = kxt_cmdline_show }, {}
};
static struct klp_object objects[] = { { .funcs = funcs }, {} };
static struct klp_patch patch = { .mod = THIS_MODULE, .objs = objects };

static int __init kxt_livepatch_init(void)
{
	return klp_enable_patch(&patch);
}

module_init(kxt_livepatch_init);
MODULE_DESCRIPTION("kmapx test: a livepatch");
MODULE_LICENSE("GPL");
MODULE_INFO(livepatch, "Y");
