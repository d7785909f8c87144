# Completion for mcall: mcall completions fish > ~/.config/fish/completions/mcall.fish
function __mcall_complete
    set -l words (commandline -opc)
    set -e words[1]
    set -l partial (commandline -ct | string unescape)
    set -l found (command mcall __complete words $words "$partial" 2>/dev/null)
    if set -q found[1]
        printf '%s\n' $found
    else
        __fish_complete_path "$partial"
    end
end
complete -c mcall -f -a '(__mcall_complete)'
