# Builds for Windows with MinGW, and runs the result under Wine. Source it after setup.sh; do not run it.

windows=x86_64-pc-windows-gnu
wine_tools=$target/wine

# For a Rust that lacks the target: compiles its standard library from conda-forge's copy of the source.
build_standard_library() {
  local library=$wine_tools/source/lib/rustlib/src/rust/library out=$1/lib/rustlib/$windows/lib object
  command -v micromamba >/dev/null || fail "Rust cannot build for Windows. Run: rustup target add $windows"
  rm -rf "$wine_tools/source"
  micromamba create -y -q -p "$wine_tools/source" -c conda-forge --no-deps "rust-src=$(rustc --version | cut -d' ' -f2)"
  RUSTC_BOOTSTRAP=1 RUSTFLAGS=-Zforce-unstable-if-unmarked cargo build --locked --release --target $windows \
    --manifest-path "$library/sysroot/Cargo.toml" --features panic-unwind,backtrace --target-dir "$wine_tools/source/target"
  mkdir -p "$out"
  cp "$wine_tools/source/target/$windows/release/deps"/*.rlib "$out"
  for object in rsbegin rsend; do
    RUSTC_BOOTSTRAP=1 rustc --target $windows --emit obj -O "$library/rtstartup/$object.rs" -o "$out/$object.o"
  done
  rm -rf "$wine_tools/source"
}

install_windows_compilers() {
  install_packages g++-mingw-w64-x86-64-posix nasm
  local sysroot
  sysroot=$(rustc --print sysroot)
  if [[ ! -d $sysroot/lib/rustlib/$windows ]]; then
    sysroot=$wine_tools/rust-$(rustc --version | cut -d' ' -f2)
    [[ -f $sysroot/lib/rustlib/$windows/lib/rsend.o ]] || build_standard_library "$sysroot"
  fi
  export CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUSTFLAGS="--sysroot $sysroot"
}

# Makes cargo start what it builds under a Wine of its own, which shares the user's downloaded models.
install_wine() {
  install_packages wine wine64 fonts-dejavu-core
  export WINEPREFIX=$wine_tools/prefix WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml=;bcryptprimitives=n' LC_ALL=C.UTF-8
  mkdir -p "$WINEPREFIX" "$wine_tools/libraries" "$wine_tools/tmp"
  [[ -f $WINEPREFIX/system.reg ]] || { wine wineboot --init && wineserver --wait; }
  # Windows comes with fonts, which a PDF needs.
  cp /usr/share/fonts/truetype/dejavu/DejaVuSans{,-Bold}.ttf "$WINEPREFIX/drive_c/windows/Fonts"
  x86_64-w64-mingw32-gcc-posix -shared -O "$root/tests/wine/bcryptprimitives.c" -lntdll \
    -o "$wine_tools/libraries/bcryptprimitives.dll"
  # The tests name their files without a drive, so their working folders must lie on the drive of the checkout.
  wine reg add 'HKCU\Environment' /f /v TMP /d "Z:${wine_tools//\//\\}\\tmp" >/dev/null && wineserver --wait
  # The JPEG-LS decoder is C++, and needs MinGW's libraries.
  local library
  for library in libstdc++-6.dll libgcc_s_seh-1.dll libwinpthread-1.dll; do
    cp "$(x86_64-w64-mingw32-g++-posix -print-file-name=$library)" "$wine_tools/libraries"
  done
  export WINEPATH=Z:$wine_tools/libraries CARGO_TARGET_X86_64_PC_WINDOWS_GNU_RUNNER=wine
  export HF_HUB_CACHE=${HF_HUB_CACHE:-${HF_HOME:-${XDG_CACHE_HOME:-$HOME/.cache}/huggingface}/hub}
}
