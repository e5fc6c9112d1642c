#compdef animd
# Completion for zsh. It reads animd's own help, so it is never out of date.
local -a choices
if (( CURRENT == 2 )); then
    choices=(${(f)"$($words[1] --help | sed -n 's/^  \([a-z][a-z]*\)  */\1:/p')"})
    _describe command choices
elif [[ $words[CURRENT-1] == --limit ]]; then
    compadd -S = -- ${(f)"$($words[1] limits | sed 's/=.*//')"}
elif [[ $words[CURRENT] == -* ]]; then
    compadd -- --help ${(f)"$($words[1] $words[2] --help 2>/dev/null | sed -n 's/^  \(-[-a-z]*\).*/\1/p')"}
else
    _files
fi
