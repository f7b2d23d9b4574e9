// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * bpfhold [plain]: loads a BPF program, prints its size as the kernel JITed it, and waits.
 * It has one subprogram unless it is plain. Old kernels drop the name of a program that has one.
 */
#include <bpf/bpf.h>
#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char **argv)
{
	static const struct bpf_insn code[] = {
		{ .code = BPF_JMP | BPF_CALL, .src_reg = BPF_PSEUDO_CALL, .imm = 1 },
		{ .code = BPF_JMP | BPF_EXIT },
		{ .code = BPF_ALU64 | BPF_MOV | BPF_K, .dst_reg = BPF_REG_0, .imm = 42 },
		{ .code = BPF_JMP | BPF_EXIT },
	};
	size_t first = argc > 1 && strcmp(argv[1], "plain") == 0 ? 2 : 0;
	int fd = bpf_prog_load(BPF_PROG_TYPE_SOCKET_FILTER, "kxt_held", "GPL", code + first,
			       sizeof(code) / sizeof(code[0]) - first, NULL);
	struct bpf_prog_info info = { 0 };
	__u32 size = sizeof(info);

	if (fd < 0 || bpf_obj_get_info_by_fd(fd, &info, &size))
		err(1, "bpf");
	printf("%u\n", info.jited_prog_len);
	fflush(stdout);
	pause();
	return 0;
}
