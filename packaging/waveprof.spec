# Wraps a tree that make-binaries has built. gzip is the payload that every rpm can unpack.
%global _binary_payload w9.gzdio
%global _build_id_links none
%global _rpmfilename %%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm
%global _buildhost localhost
%global __os_install_post %{nil}
%global debug_package %{nil}

Name: waveprof
Version: %{own_version}
Release: 1
Summary: A profiler for AMD GPUs that says why a program is slow
License: MIT
# The libraries beside the program are neither needed from the system nor offered to it.
AutoReqProv: no
Requires: libc.so.6(GLIBC_2.28)(64bit)
Provides: libwaveprof.so.0()(64bit)
Provides: libwaveprof.so.0(WAVEPROF_0.1)(64bit)
Provides: libwaveprof.so.0(WAVEPROF_0.2)(64bit)
Provides: libwaveprof.so.0(WAVEPROF_0.2.0)(64bit)
Provides: pkgconfig(waveprof) = %{version}
Recommends: ncurses-base
Recommends: libdw.so.1()(64bit)
Suggests: llvm-libs

%description
waveprof collects a profile, or reads one from rocprof, rocprof-compute,
PyTorch or Nsight, and shows where the time goes, why, and what a fix
could gain. Analysis needs neither ROCm nor a GPU.

%install
cp -a "%{tree}/usr" "%{buildroot}/"

%post -p /sbin/ldconfig
%postun -p /sbin/ldconfig

%files
/usr/bin/waveprof
/usr/include/waveprof
/usr/lib/waveprof
/usr/lib64/libwaveprof.so*
/usr/lib64/cmake/waveprof
/usr/lib64/pkgconfig/waveprof.pc
/usr/share/bash-completion/completions/waveprof
/usr/share/fish/vendor_completions.d/waveprof.fish
/usr/share/zsh/site-functions/_waveprof
/usr/share/modulefiles/waveprof
%doc /usr/share/doc/waveprof
%doc /usr/share/man/man1/waveprof*.1
