#!/bin/bash
# Tests each task that has no blank left, with cargo alone, and prints a table of all the tasks.
# It fails only if something that you wrote does.
set -euo pipefail
cd "$(dirname "$0")/.."

# Whether a task has a hole that is not written. A kernel may keep its TODO above the code.
has_blanks() {
    local signpost="task $1: read book/" kernel
    for kernel in $(grep -rlF --include='*.wgsl' "$signpost" src); do
        grep -q '^[^/]*[a-z]' "$kernel" || return 0
    done
    grep -rqF --include='*.rs' "$signpost" src
}

table=$'| Task | Standing |\n| --- | --- |\n'
status=0
if ! cargo test --test course --no-run; then
    echo "The workspace does not compile." | tee -a "${GITHUB_STEP_SUMMARY:-/dev/null}"
    exit 1
fi
for file in tests/course/task*_*.rs; do
    tests=$(basename "$file" .rs)
    task=${tests#task}
    task=${task/_/.}
    if has_blanks "$task"; then
        standing="has blanks left"
    elif report=$(cargo test --quiet --test course "$tests::" 2>&1); then
        standing=passed
    elif [[ $report =~ is\ not\ written\ yet:\ task\ ([0-9]+\.[0-9]+) && ${BASH_REMATCH[1]} != "$task" ]]; then
        standing="waits for task ${BASH_REMATCH[1]}"
    else
        standing="**failed**"
        status=1
        printf '\nTask %s failed.\n%s\n' "$task" "$report"
    fi
    table+="| $task | $standing |"$'\n'
done
printf '\n%s' "$table" | tee -a "${GITHUB_STEP_SUMMARY:-/dev/null}"
exit $status
