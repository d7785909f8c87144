#compdef mcall
# Completion for mcall. In ~/.zshrc, after compinit: eval "$(mcall completions zsh)"
_mcall() {
    local line word about
    local -a whole shown open
    command mcall __complete words "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null | while IFS= read -r line; do
        word=${line%%$'\t'*} about=${line#*$'\t'}
        if [[ $word == *[=/] ]]; then
            open+=("$word")
        else
            whole+=("$word")
            shown+=("$word${about:+  -- $about}")
        fi
    done
    if (( $#whole + $#open )); then
        compadd -l -d shown -a whole
        compadd -S '' -a open
        return 0
    fi
    compset -P '*[=@]'
    _files
}
if [[ $funcstack[1] == _mcall ]]; then _mcall "$@"; else compdef _mcall mcall; fi
