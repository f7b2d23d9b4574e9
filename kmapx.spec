# SPDX-License-Identifier: GPL-2.0-or-later
Name:           kmapx
Version:        0.4.0
Release:        1%{?dist}
Summary:        Exact names and sizes for kernel addresses
License:        GPL-2.0-or-later
Group:          Development/Tools
URL:            https://example.org/kmapx
Source0:        %{url}/%{name}-%{version}.tar.gz
BuildRoot:      %{_tmppath}/%{name}-%{version}-build

BuildRequires:  binutils-devel
BuildRequires:  gcc
BuildRequires:  make
BuildRequires:  pkgconfig(libarchive)
BuildRequires:  pkgconfig(libbpf)
BuildRequires:  pkgconfig(libdw)
BuildRequires:  pkgconfig(libelf)
BuildRequires:  pkgconfig(libkdumpfile)
BuildRequires:  pkgconfig(libkmod)
BuildRequires:  pkgconfig(libmd)
BuildRequires:  pkgconfig(libzstd)
BuildRequires:  pkgconfig(zlib)
BuildRequires:  python3
BuildRequires:  scdoc
# These are loaded on first use, so rpm doesn't find them by itself.
Requires:       elfutils-libs%{?_isa} kmod-libs%{?_isa} libarchive%{?_isa} libkdumpfile%{?_isa}
Requires:       libmd%{?_isa} libzstd%{?_isa}
Recommends:     %{name}-dkms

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
Recommends:     %{name}

%description dkms
kmapx tells what lies at a kernel address and where it ends, with no debug
package. This package has the source of the kernel module, which DKMS builds
for each installed kernel.

%package -n libkmapx
Summary:        Exact names and sizes for kernel addresses, library
License:        LGPL-2.1-or-later
Group:          System/Libraries
Requires:       elfutils-libs%{?_isa} kmod-libs%{?_isa} libarchive%{?_isa} libkdumpfile%{?_isa}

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
%make_build CFLAGS="%{optflags}" LDFLAGS="%{?build_ldflags}" V=1 helper man

%install
%make_install PREFIX=%{_prefix} BINDIR=%{_bindir} MANDIR=%{_mandir} \
        LIBDIR=%{_libdir} INCLUDEDIR=%{_includedir} GDBINITDIR=%{_sysconfdir}/gdbinit.d \
        SRCDIR=%{_usrsrc}/%{name}-%{version} LDFLAGS="%{?build_ldflags}"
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

# Without headers for the running kernel, dkms says so, and builds once they come.
%post dkms
dkms add -q %{name}/%{version} --rpm_safe_upgrade || :
dkms install %{name}/%{version} || :

%preun dkms
dkms remove %{name}/%{version} --all --rpm_safe_upgrade || :

%post -n libkmapx -p /sbin/ldconfig

%postun -n libkmapx -p /sbin/ldconfig

%files
%license COPYING
%doc README.md docs/*.md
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
%doc docs/library.md
%{_libdir}/libkmapx.so.*

%files -n libkmapx-devel
%doc examples/*.c
%{_includedir}/kmapx.h
%{_libdir}/libkmapx.so
%{_libdir}/pkgconfig/libkmapx.pc
%{_mandir}/man3/*kmapx*

%files dkms
%license COPYING
%doc docs/install.md
%{_usrsrc}/%{name}-%{version}

%changelog
* Wed Dec 30 2026 The kmapx developers <kmapx@example.org> - 0.4.0-1
- The module, the library and the three commands.
