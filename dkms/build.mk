# SPDX-License-Identifier: GPL-2.0-or-later
# What dkms runs, in kmod/. dkms 3 adds the kernel's compiler to the end of that one
# command, and make hands it on to both builds here.
#
# A failure would fail the installation of the kernel, so then a placeholder is built
# that carries the first error: see kmod/unsupported.c, and dkms/notice.

kbuild = $(MAKE) --no-print-directory -C $(KDIR) M=$(CURDIR) modules

.PHONY: modules placeholder

modules:
	+if $(kbuild) >attempt.log 2>&1; then cat attempt.log; else \
		cat attempt.log; $(MAKE) -f $(firstword $(MAKEFILE_LIST)) placeholder; fi

# The reason becomes a C string, so it keeps only harmless characters.
placeholder:
	@reason=$$({ grep -i 'error:' attempt.log; grep -E 'not found|No such file' attempt.log; \
		grep -F '***' attempt.log; tail -n 1 attempt.log; } | head -n 1 | \
		sed 's|$(CURDIR)/||' | LC_ALL=C tr -cd ' -~' | tr -d '"\\?' | cut -c 1-300); \
	echo "#define KMAPX_REASON \"$$reason\"" >reason.h; \
	echo "kmapx placeholder: $$reason"
	+$(kbuild) KMAPX_UNSUPPORTED=1
