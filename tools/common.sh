# shellcheck shell=bash
# What the scripts in this folder share. Source it; it moves to the top of the checkout.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/pyunwind
build=${PYUNWIND_BUILD:-build}
jobs=${PYUNWIND_JOBS:-$(getconf _NPROCESSORS_ONLN)}
# shellcheck disable=SC2034 # the scripts use it
build_packages=(gcc libc6-dev make cmake libzstd-dev libelf-dev libdw-dev python3)

say() { printf '== %s\n' "$*"; }
die() { printf '%s\n' "$@" >&2; exit 1; }

# Answers --help with the comment at the top of the calling script.
help_if_asked() {
    [[ ${1:-} == -h || ${1:-} == --help ]] || return 0
    sed -n '2,/^$/s/^# \{0,1\}//p' "tools/${0##*/}"
    exit 0
}

apt_get() {
    local command=(env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@")
    if ((EUID == 0)); then
        "${command[@]}"
    elif command -v sudo >/dev/null; then
        sudo "${command[@]}"
    else
        die "Installing packages needs root, and there is no sudo." \
            "Run this as root, then try again: apt-get $*"
    fi
}

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]; }

update_package_lists() {
    [[ -z ${lists_updated:-} ]] || return 0
    apt_get update || say "Some package lists could not be updated; going on with the others"
    lists_updated=1
}

install_packages() {
    if ! command -v apt-get >/dev/null; then
        say "There is no apt-get here; assuming that you have the equivalents of: $*"
        return
    fi
    local package missing=()
    for package; do
        is_installed "$package" || missing+=("$package")
    done
    ((${#missing[@]})) || return 0
    say "Installing ${missing[*]}"
    update_package_lists
    apt_get install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# Sets $llvm to 19, or to the nearest release on offer. An installed LLDB decides it, because
# Debian's LLDB packages exclude each other and installing ours would remove the user's.
choose_llvm() {
    local nearest_first=(19 20 18 21 17 22 16 23 15 24 14)
    if ! command -v apt-get >/dev/null; then
        llvm=19
        return
    fi
    for llvm in "${nearest_first[@]}"; do
        if is_installed "lldb-$llvm"; then return; fi
    done
    update_package_lists
    for llvm in "${nearest_first[@]}"; do
        if [[ $(apt-cache madison "lldb-$llvm") ]]; then return; fi
    done
    die "This distribution offers no LLDB from 14 to 24." \
        "On Ubuntu, enable the universe component and try again."
}

# Whether the environment $1 is whole, and was made with the packages $2. Its history has the
# command that made it, and gets its first package only once micromamba has linked them all.
environment_is_current() {
    local history=$cache/envs/$1/conda-meta/history
    grep -qs '^+' "$history" && [[ $(grep -m1 '^# cmd:' "$history") == *" conda-forge $2" ]]
}

# Prints the packages $2 of the environment $1, with the release in place of {} or {3.12}.
fill_in_release() {
    local release=${1%t}
    if [[ $2 =~ \{([0-9.]+)\} ]]; then
        release=$(awk -v minor="${BASH_REMATCH[1]}." \
            '$2 == "supported" && index($1, minor) == 1 && $1 !~ /t$/ { print $1 }' \
            tools/environments.txt)
    fi
    echo "${2/\{*\}/$release}"
}

# Makes the missing or outdated environments of environments.txt: `--only` or `--except`, and then
# 'GROUP|NAME|...'. Fails if one is still missing afterwards.
make_environments() {
    local name group specs packages missing=()
    while read -r name group specs; do
        [[ -n $name && $name != \#* ]] || continue
        if [[ $group =~ ^($2)$ || $name =~ ^($2)$ ]]; then
            [[ $1 == --only ]] || continue
        else
            [[ $1 == --except ]] || continue
        fi
        read -ra packages <<<"$(fill_in_release "$name" "$specs")"
        environment_is_current "$name" "${packages[*]}" && drop_dwarf "$name" && continue
        if command -v micromamba >/dev/null; then
            say "Making the environment $name in $cache/envs"
            rm -rf "${cache:?}/envs/$name"
            MAMBA_ROOT_PREFIX=$cache/mamba micromamba create -q -y -p "$cache/envs/$name" \
                --override-channels -c conda-forge "${packages[@]}" </dev/null &&
                drop_dwarf "$name" && continue
        fi
        missing+=("$name")
    done <tools/environments.txt
    ((${#missing[@]})) || return 0
    say "Missing environments: ${missing[*]}"
    command -v micromamba >/dev/null || say "Put micromamba on PATH to get them from conda-forge"
    return 1
}

# The product must not need an interpreter's DWARF. With it, LLDB 19 takes up to a second over a
# stop, and prints complaints amid other output. Debian's python3-dbg covers having it.
drop_dwarf() {
    local home=$cache/envs/$1 file
    [[ $1 == 3.* && ! -e $home/.without-dwarf ]] || return 0
    for file in "$home"/bin/python3.* "$home"/lib/libpython3.*.so.1.0; do
        [[ -f $file && ! -L $file && $file != *-config ]] || continue
        # A new file, since the old one is a hard link into the package cache.
        strip --strip-debug -o "$file.new" "$file" && mv "$file.new" "$file" || return 1
    done
    touch "$home/.without-dwarf"
}

configure() { cmake -S . -B "$build" --log-level=WARNING "$@" >/dev/null; }

compile() {
    say "Building in $build"
    cmake --build "$build" --parallel "$jobs" >/dev/null
}
