#!/bin/sh
# Puts Windows builds of Python and of edibatch's dependencies in .venv-windows, with a Wine prefix to run them in.
# Afterwards, `.venv-windows/python ARGUMENTS` runs that Python on this checkout.
set -eu
cd "$(dirname "$0")/.."
home=$PWD/.venv-windows
version=3.11  # From 3.12 on, Python calls parts of Windows that Wine 8 lacks.

if ! command -v micromamba >/dev/null; then
    echo "micromamba is not on PATH. It is needed to fetch conda-forge's Python for Windows." >&2
    echo "Install it as the Mamba project's documentation describes, and run this again." >&2
    exit 1
fi
sh scripts/install-system-packages.sh scripts/windows-packages.txt
for program in wine x86_64-w64-mingw32-gcc; do
    command -v $program >/dev/null || { echo "$program is not on PATH. Install it, and run this again." >&2; exit 1; }
done

rm -rf "$home"
mkdir "$home"
micromamba create -q -y -p "$home/conda" --platform win-64 --override-channels -c conda-forge python=$version

# pyftpdlib comes without a wheel. pip judges markers by the system it runs on, so colorama, for Windows, is named.
.venv/bin/python -m pip wheel -q --no-deps -w "$home/wheels" . pyftpdlib
.venv/bin/python -m pip install -q --no-compile --target "$home/conda/Lib/site-packages" \
    --platform win_amd64 --python-version $version --only-binary=:all: \
    "$(echo "$home"/wheels/edibatch-*.whl)[all]" "$home"/wheels/pyftpdlib-*.whl \
    colorama hypothesis jsonschema mock-edi prometheus-client pyas2lib pydifact pyopenssl pytest pyx12
rm -r "$home/conda/Lib/site-packages/edibatch"  # The checkout's own source is what runs.

cat >"$home/environment" <<END
export WINEPREFIX='$home/wine' WINEDEBUG=-all WINEDLLOVERRIDES='mscoree=;mshtml=;ucrtbase=n,b'
export WINEPATH='Z:$home/conda;Z:$home/conda/Library/bin' PYTHONPATH='Z:$PWD/src'
END
. "$home/environment"

# Debian's Wine has no preloader, so a heap at a random address can take one that Windows needs, and the program then fails
# to start. Some containers do not allow turning that off.
wine="setarch --addr-no-randomize wine"
$wine --version >/dev/null 2>&1 || wine=wine
$wine wineboot -i
$wine winecfg -v win10

# Wine 8 lacks this library, from which wheels written in Rust take their random bytes.
x86_64-w64-mingw32-gcc -shared -x c -o "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll" - -ladvapi32 <<END
#include <windows.h>
BOOLEAN NTAPI SystemFunction036(PVOID buffer, ULONG length);
__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE data, SIZE_T size) { return SystemFunction036(data, size); }
END

# Python under Wine cannot use a terminal or a plain file as its standard streams, so they are a device and a pipe.
cat >"$home/python" <<END
#!/usr/bin/env bash
set -o pipefail
. '$home/environment'
$wine '$home/conda/python.exe' "\$@" </dev/null 2>&1 | cat
END
chmod +x "$home/python"
"$home/python" -m edibatch --version
