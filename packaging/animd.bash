# shellcheck shell=bash
# Completion for bash. It reads animd's own help, so it is never out of date.
_animd() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=""
    if ((COMP_CWORD == 1)); then
        choices="--help --version $("$1" --help | sed -n 's/^  \([a-z]*\) .*/\1/p')"
    elif [[ $before == --limit ]]; then
        choices=$("$1" limits | sed 's/=.*/=/')
        compopt -o nospace 2>/dev/null
    elif [[ $before == --log-level ]]; then
        choices="debug info warning error"
    elif [[ $before == --log-format ]]; then
        choices="text json"
    elif [[ $before == --format ]]; then
        choices="packed raw hair"
    elif [[ $word == -* ]]; then
        choices="--help $("$1" "${COMP_WORDS[1]}" --help 2>/dev/null |
            sed -n 's/^  \(-[-a-z]*\).*/\1/p')"
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _animd animd
