# Completion for fabric-policy(1). Commands, options and their values are all
# read from the tool's --help.
# shellcheck shell=bash

# _fabric_policy_offer COMPGEN-OPTION...: complete $cur.
_fabric_policy_offer() {
    mapfile -t COMPREPLY < <(compgen "$@" -- "$cur")
}

# _fabric_policy_value HELP OPTION: the option's value as HELP shows it, such as
# FILE or text|json. Nothing, if it takes none.
_fabric_policy_value() {
    local line
    while IFS= read -r line; do
        [[ $line =~ ^\ \ "$2"\ ([^ ]+) ]] && echo "${BASH_REMATCH[1]}"
    done <<<"$1"
}

_fabric_policy() {
    # shellcheck disable=SC2034 # _init_completion sets split
    local cur prev words cword split
    local help usage value i
    _init_completion -s || return

    if ((cword == 1)); then
        help=$("$1" --help 2>/dev/null | sed -n 's/^  \([a-z][a-z-]*\) .*/\1/p')
        [[ $cur != -* ]] || help='--help --version'
        _fabric_policy_offer -W "$help"
        return
    fi
    help=$("$1" "${words[1]}" --help 2>/dev/null) || return
    usage=${help%%$'\n'*}

    # What follows -- is another program's command line.
    for ((i = 1; i < COMP_CWORD; i++)); do
        if [[ ${COMP_WORDS[i]} == -- && $usage == *PROGRAM* ]]; then
            _command_offset $((i + 1))
            return
        fi
    done

    value=$(_fabric_policy_value "$help" "$prev")
    case $value in
    FILE | POLICY) _filedir ;;
    DIR) _filedir -d ;;
    *\|*) _fabric_policy_offer -W "${value//|/ }" ;;
    '')
        if [[ $cur != -* && $usage == *FILE* ]]; then
            _filedir
        else
            _fabric_policy_offer -W "--help $(sed -n 's/^  \(--[a-z-]*\).*/\1/p' <<<"$help")"
        fi
        ;;
    esac
}

complete -F _fabric_policy fabric-policy
