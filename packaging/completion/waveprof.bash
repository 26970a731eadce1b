# shellcheck shell=bash
# The program works out the candidates, so they are always those of the version that is being run.

_waveprof() {
    local -a words=() lines=()
    local i line rest=$COMP_LINE
    # bash cuts words at = and :, so pieces with no blank between them are joined again.
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $rest == [[:blank:]]* ]]; then
            words+=("")
        fi
        words[-1]+=${COMP_WORDS[i]}
        rest=${rest#*"${COMP_WORDS[i]}"}
    done
    # Only $2 is replaced: what follows the last = or :, up to the cursor.
    local kept=''
    if [[ ${words[-1]} == *[=:]* ]]; then
        kept=${words[-1]%"${words[-1]##*[=:]}"}
    fi
    words[-1]=$kept$2

    mapfile -t lines < <("${1/#\~/$HOME}" __complete "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    for line in "${lines[@]:1}"; do
        line=${line%%$'\t'*}
        COMPREPLY+=("${line#"$kept"}")
    done
    # Where nothing else fits, bash offers paths itself, and quotes them.
    if [[ ${lines[0]:-} == files ]]; then
        compopt -o default
    fi
}

complete -F _waveprof waveprof
