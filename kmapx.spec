# SPDX-License-Identifier: GPL-2.0-or-later

# Each of these libraries can be left out, as in "rpmbuild --without libmd". docs/install.md says
# what is then lost.
%bcond_without libarchive
%bcond_without libbpf
%bcond_without libiberty
%bcond_without libkmod
%bcond_without libmd
%bcond_without libzstd
# RHEL 9 has no libkdumpfile-devel.
%if 0%{?rhel} && 0%{?rhel} < 10
%bcond_with libkdumpfile
%else
%bcond_without libkdumpfile
%endif

# make looks for the libraries on every run, and would use one that happens to be installed.
%global left_out %{shrink:%{!?with_libarchive:libarchive} %{!?with_libbpf:libbpf}
        %{!?with_libiberty:libiberty} %{!?with_libkdumpfile:libkdumpfile} %{!?with_libkmod:libkmod}
        %{!?with_libmd:libmd} %{!?with_libzstd:libzstd}}
# These are loaded on first use, so rpm doesn't find them by itself.
%global dlopened %{shrink:elfutils-libs%{?_isa} %{?with_libarchive:libarchive%{?_isa}}
        %{?with_libkdumpfile:libkdumpfile%{?_isa}} %{?with_libkmod:kmod-libs%{?_isa}}}

Name:           kmapx
Version:        0.5.0
Release:        1%{?dist}
Summary:        Exact names and sizes for kernel addresses
License:        GPL-2.0-or-later
Group:          Development/Tools
URL:            https://example.org/kmapx
Source0:        %{url}/%{name}-%{version}.tar.gz
BuildRoot:      %{_tmppath}/%{name}-%{version}-build

# RHEL has libbpf-devel and kmod-devel in CRB, and dkms, libmd and scdoc in EPEL.
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(libdw) >= 0.175
BuildRequires:  pkgconfig(libelf) >= 0.175
BuildRequires:  pkgconfig(zlib)
BuildRequires:  python3
BuildRequires:  scdoc
%if %{with libarchive}
BuildRequires:  pkgconfig(libarchive) >= 3.3.3
%endif
%if %{with libbpf}
BuildRequires:  pkgconfig(libbpf) >= 1.0
%endif
%if %{with libiberty}
BuildRequires:  binutils-devel
%endif
%if %{with libkdumpfile}
BuildRequires:  pkgconfig(libkdumpfile) >= 0.4.1
%endif
%if %{with libkmod}
BuildRequires:  pkgconfig(libkmod) >= 20
%endif
%if %{with libmd}
BuildRequires:  pkgconfig(libmd) >= 1.0
%endif
%if %{with libzstd}
BuildRequires:  pkgconfig(libzstd) >= 1.0
%endif
Requires:       %{dlopened} %{?with_libmd:libmd%{?_isa}} %{?with_libzstd:libzstd%{?_isa}}
# The commands work without the module. Where it is installed, the two are upgraded together.
Requires:       (%{name}-dkms = %{version} if %{name}-dkms)
Recommends:     %{name}-dkms
Suggests:       drgn
Suggests:       elfutils-debuginfod-client
Suggests:       gdb
Suggests:       perf

%description
kmapx tells what lies at a kernel address and where it ends, with no debug
package. This package has the commands that look addresses up, write an ELF
file for debuggers, and make perf recordings exact. It also has a plugin for
drgn.

%package dkms
Summary:        Exact names and sizes for kernel addresses, module source
Group:          System/Kernel
BuildArch:      noarch
Requires:       dkms
Requires(posttrans): dkms
Requires(preun): dkms
Recommends:     %{name}

%description dkms
kmapx tells what lies at a kernel address and where it ends, with no debug
package. This package has the source of the kernel module, which DKMS builds
for each installed kernel.

%package -n libkmapx
Summary:        Exact names and sizes for kernel addresses, library
License:        LGPL-2.1-or-later
Group:          System/Libraries
Requires:       %{dlopened}

%description -n libkmapx
kmapx tells what lies at a kernel address and where it ends, with no debug
package. This package has the shared library, for profilers and tracers.

%package -n libkmapx-devel
Summary:        Exact names and sizes for kernel addresses, development files
License:        LGPL-2.1-or-later
Group:          Development/Libraries
Requires:       libkmapx%{?_isa} = %{version}

%description -n libkmapx-devel
kmapx tells what lies at a kernel address and where it ends, with no debug
package. This package has the library's header, manual pages and examples.

%prep
%autosetup

%build
%make_build CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" WITHOUT="%{left_out}" V=1 helper man

%install
%make_install PREFIX=%{_prefix} BINDIR=%{_bindir} MANDIR=%{_mandir} \
        LIBDIR=%{_libdir} INCLUDEDIR=%{_includedir} GDBINITDIR=%{_sysconfdir}/gdbinit.d \
        SRCDIR=%{_usrsrc}/%{name}-%{version} LDFLAGS="%{?build_ldflags}" WITHOUT="%{left_out}"
# Debian's rpm does neither by itself.
find %{buildroot}%{_mandir} -type f -exec gzip -9n {} +
find %{buildroot}%{_mandir} -type l -printf '%%l %%p\n' | while read -r page link; do
        ln -s "$page.gz" "$link.gz" && rm "$link"
done
%{!?_enable_debug_packages:strip %{buildroot}%{_bindir}/* %{buildroot}%{_libdir}/*.so.*}

# The test suite fetches kernels, so only see that the commands run.
%check
build/bin/kmapx symbols --raw --from tests/fixtures/small.kmapx >/dev/null

%preun
[ "$1" != 0 ] || systemctl disable --now kmapx.service >/dev/null 2>&1 || :
# What Python has compiled of drgn's plugin.
rm -f %{_prefix}/lib*/python3*/*-packages/__pycache__/kmapx_drgn.*.pyc

%postun
[ "$1" = 0 ] || { systemctl daemon-reload && systemctl try-restart kmapx.service; } >/dev/null 2>&1 || :

%preun dkms
dkms remove %{name}/%{version} --all || :

%posttrans dkms
# dkms knows a module by its version alone, and an upgrade may change only the release. So the old
# package always removes its builds, and this scriptlet, which alone runs later, makes new ones.
# A kernel that has no headers yet gets the module from dkms once they come.
dkms add -q %{name}/%{version} || :
for headers in /lib/modules/*/build; do
        [ -d "$headers" ] || continue
        kernel=${headers%%/build}
        dkms install %{name}/%{version} -k "${kernel##*/}" || :
done

%post -n libkmapx -p /sbin/ldconfig

%postun -n libkmapx -p /sbin/ldconfig

%files
%license COPYING
%doc CHANGELOG.md README.md docs/*.md
%{_bindir}/kmapx*
%{_datadir}/%{name}
%{_prefix}/lib*/python3*/*-packages/kmapx_drgn.*
%dir %{_sysconfdir}/gdbinit.d
%{_sysconfdir}/gdbinit.d/kmapx.py
%{_datadir}/bash-completion/completions/kmapx*
%{_prefix}/lib/systemd/system/kmapx.service
%{_mandir}/man[15]/kmapx*

%files -n libkmapx
%license COPYING.LIB
%doc CHANGELOG.md docs/library.md
%{_libdir}/libkmapx.so.*

%files -n libkmapx-devel
%doc examples/*.c
%{_includedir}/kmapx.h
%{_libdir}/libkmapx.so
%{_libdir}/pkgconfig/libkmapx.pc
%{_mandir}/man3/*kmapx*

%files dkms
%license COPYING
%doc CHANGELOG.md docs/install.md
%{_usrsrc}/%{name}-%{version}

%changelog
* Mon Jan 04 2027 The kmapx developers <kmapx@example.org> - 0.5.0-1
- Dumps and kernel images need no module. CHANGELOG.md has the upgrade steps.

* Wed Dec 30 2026 The kmapx developers <kmapx@example.org> - 0.4.0-1
- Exact recordings keep all that perf shows. See CHANGELOG.md.
