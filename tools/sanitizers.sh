# shellcheck shell=bash
# What tools/sanitize and tools/fuzz share. Source it in place of common.sh.

# shellcheck source=tools/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/common.sh"

export UBSAN_OPTIONS=print_stacktrace=1:${UBSAN_OPTIONS:-}
export TSAN_OPTIONS=halt_on_error=1:${TSAN_OPTIONS:-}

# The sanitizers' fixed address ranges clash with the wide randomization of some kernels, and
# random addresses would change the seeds. A container may refuse to turn it off.
unrandomized() {
    if setarch -R true 2>/dev/null; then setarch -R "$@"; else "$@"; fi
}

# Sets $clang, and fails unless it can link a fuzzer.
find_clang() {
    choose_llvm
    install_packages "${build_packages[@]}" libcmocka-dev
    (install_packages "clang-$llvm" "libclang-rt-$llvm-dev" "llvm-$llvm") || true
    clang=$(command -v "clang-$llvm" || command -v clang) &&
        echo 'int LLVMFuzzerTestOneInput(void) { return 0; }' |
        "$clang" -fsanitize=address,undefined,fuzzer -x c -o /dev/null - 2>/dev/null
}

# build_sanitized FOLDER SANITIZERS WERROR FLAGS TARGET...
build_sanitized() {
    local build=$build/$1
    configure -DCMAKE_C_COMPILER="$clang" -DPYUNWIND_TESTS=ON -DPYUNWIND_SANITIZE="$2" \
        -DPYUNWIND_WERROR="$3" -DCMAKE_BUILD_TYPE=None -DCMAKE_C_FLAGS="$4 -gline-tables-only"
    say "Building in $build"
    cmake --build "$build" --parallel "$jobs" --target "${@:5}" >/dev/null
}

# One build serves both the unit tests and the fuzzers.
build_address() { build_sanitized address address,undefined,fuzzer-no-link "$1" -O1 all fuzzers; }

# The profile reader's seeds come from the plugin, which Python can load only without sanitizers.
run_fuzzers() {
    [[ -f $build/CMakeCache.txt ]] || configure
    cmake --build "$build" --parallel "$jobs" --target pyunwind plugin >/dev/null &&
        PYTHONPATH=$(realpath "$build")/share/pyunwind:$PWD/core/tests/python:$PWD/tests/lit \
            unrandomized python3 -B core/tests/fuzz/run.py "$build/address/core/tests/fuzz" \
            --jobs "$jobs" "$@"
}
