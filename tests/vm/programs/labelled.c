// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * labelled LABEL load FILE PARAMETERS | write FILE TEXT | unload NAME
 * Enters a module under the command name LABEL, which its samples then carry.
 */
#include <err.h>
#include <fcntl.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	long result;

	if (argc < 4 || prctl(PR_SET_NAME, argv[1]))
		errx(2, "usage: labelled LABEL load|write|unload WHAT [TEXT]");
	if (argc == 4)
		result = syscall(SYS_delete_module, argv[3], O_NONBLOCK);
	else if (strcmp(argv[2], "load") == 0)
		result = syscall(SYS_finit_module, open(argv[3], O_RDONLY), argv[4], 0);
	else
		result = write(open(argv[3], O_WRONLY), argv[4], strlen(argv[4]));
	if (result < 0)
		err(1, "%s %s", argv[2], argv[3]);
	return 0;
}
