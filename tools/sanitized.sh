#!/bin/sh
# Usage: tools/sanitized.sh FOLDER COMMAND...
# Runs a command, and fails if any process under it wrote a sanitizer report. Reports go to files in
# FOLDER, because a test that expects a program to fail would not notice why it did.
set -eu

mkdir -p "$1"
reports=$(cd "$1" && pwd)
shift
rm -f "$reports"/report.*

options="log_path='$reports/report':exitcode=99"
export ASAN_OPTIONS="$options:detect_stack_use_after_return=1"
export UBSAN_OPTIONS="$options:print_stacktrace=1"
export TSAN_OPTIONS="$options"

# Older sanitizers crash at random under the address-space randomisation of newer kernels.
if setarch "$(uname -m)" -R true 2>/dev/null; then
    set -- setarch "$(uname -m)" -R "$@"
fi

status=0
"$@" || status=$?
for report in "$reports"/report.*; do
    [ -e "$report" ] || continue
    echo "Sanitizer report $report:" >&2
    cat "$report" >&2
    status=1
done
exit "$status"
