#!/bin/sh
# Installs the Debian packages that the given file lists: by default, the servers and the browser that the tests use.
set -eu
packages=$(grep -v '^#' "${1:-$(dirname "$0")/system-packages.txt}")
if ! command -v apt-get >/dev/null; then
    echo "No apt-get here. Some tests are skipped unless you install:" $packages
    exit 0
fi
missing=
for package in $packages; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
done
[ -n "$missing" ] || exit 0
as_root=
[ "$(id -u)" = 0 ] || as_root=sudo
echo "Installing$missing"
$as_root apt-get update -qq
$as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing >/dev/null
