# shellcheck shell=bash
# What setup.sh and run_autograder share. Each sets `root` first.

export RUSTUP_HOME=${root:?}/rust/rustup
export CARGO_HOME=$root/rust/cargo
export PATH=$CARGO_HOME/bin:$PATH

tool=$root/bin/matchstick
# All that submitted code may write to, apart from temporary folders.
work=$root/work

# Prints the results of the submission in a folder.
grade() (
    options=(--format gradescope)
    if [[ -d $root/source/class ]]; then
        options+=(--course "$root/source/class/course.toml")
    fi
    if [[ -f $root/source/seed ]]; then
        options+=(--seed "$(<"$root/source/seed")")
    fi
    cd "$work" || exit
    setpriv --reuid=nobody --regid=nogroup --clear-groups --no-new-privs \
        env -i PATH="$PATH" HOME="$work" RUSTUP_HOME="$RUSTUP_HOME" CARGO_HOME="$CARGO_HOME" \
        CARGO_NET_OFFLINE=true CARGO_TARGET_DIR="$work/target" MATCHSTICK_CACHE="$work/cache" \
        "$tool" grade "$1" "${options[@]}" </dev/null
)
