# Completion for profkit(1). It asks the profkit that was typed, so it knows every installed plugin.
# shellcheck shell=bash
#
# The helpers share these variables of _profkit: profkit, the executable; current, the whole word
# before the cursor; and kept, the start of it that readline does not replace, such as "--sort=".

_profkit_ask() {
    "$profkit" "$@" 2>/dev/null </dev/null
}

# Turns the two-column lists of a help text into lines of TERM, a tab and DESCRIPTION.
_profkit_entries() {
    awk '
        function flush() { if (term != "") print term "\t" text; term = "" }
        /^       / { $1 = $1; text = text " " $0; next }
        { flush() }
        sub(/^  +/, "") { split($0, columns, /  +/); term = columns[1]; text = columns[2] }
        END { flush() }'
}

# usage: _profkit_offer PREFIX <WORDS
# Not compgen -W, which would expand what a plugin says as shell code.
_profkit_offer() {
    local word
    while IFS= read -r word; do
        word=$1$word
        [[ $word == "$current"* ]] || continue
        COMPREPLY+=("${word#"$kept"}")
        [[ $word != *[.=] ]] || compopt -o nospace
    done
}

# usage: _profkit_plugins [KIND]
_profkit_plugins() {
    _profkit_ask plugins | sed -n "/^${1-}/,/^\$/p" | _profkit_entries | cut -f 1
}

# Not raw events or tracepoints, of which there can be thousands to try.
_profkit_events() {
    local kind
    for kind in hw sw cache metric; do
        _profkit_ask list "$kind" | awk -v kind="$kind" '$1 == kind { print $2 }'
    done
}

# usage: _profkit_value PREFIX ENTRY
_profkit_value() {
    local prefix=$1 term=${2%%$'\t'*} choices='(One|Any) of: ([^ ]+(, [^ ]+)*)\.( |$)'
    [[ $term != *LIST || ${current#"$prefix"} != *,* ]] || prefix=${current%,*},
    if [[ $2 =~ $choices ]]; then
        _profkit_offer "$prefix" <<<"${BASH_REMATCH[2]//, /$'\n'}"
    elif [[ $term == *'true|false' ]]; then
        _profkit_offer "$prefix" < <(printf '%s\n' true false)
    elif [[ $term == *'--format '* ]]; then
        _profkit_offer "$prefix" < <(_profkit_plugins exporters)
    elif [[ $term == '-e, --events '* ]]; then
        _profkit_offer "$prefix" < <(_profkit_events)
    elif [[ $term == *'--set '* ]]; then
        _profkit_assignment "$prefix"
    elif [[ $term == *TEXT* ]]; then
        compopt -o default
    fi
}

# The keys that --set takes after "OWNER.", as entries with the terms "KEY: TYPE".
_profkit_keys() {
    local about
    about=$(_profkit_ask plugins -- "$1")
    _profkit_entries <<<"$about" | grep '^[^ ]*: '
    [[ $'\n'$about != *$'\nexporter '* ]] || printf '%s\t\n' 'output: TEXT' 'report.'
}

# usage: _profkit_assignment PREFIX
_profkit_assignment() {
    local typed=${current#"$1"} owner entry
    local path=${typed%%=*}
    if [[ $path != *.* ]]; then
        _profkit_offer "$1" < <({ _profkit_plugins && printf '%s\n' target report; } | sed '/^sampler-/d; s/$/./')
        return
    fi
    owner=${path%.*}
    while IFS= read -r entry; do
        if [[ $typed != *=* ]]; then
            entry=${entry%%$'\t'*}
            _profkit_offer "$1$owner." <<<"${entry/:*/=}"
        elif [[ $entry == "${path##*.}: "* ]]; then
            _profkit_value "$1$path=" "$entry"
        fi
    done < <(_profkit_keys "${owner##*.}")
}

# usage: _profkit_read_flags <HELP
# Fills the caller's `flags` with the entry of each spelling, and `singulars` with those that are
# taken but not offered, such as --pid.
_profkit_read_flags() {
    local entry name parts
    flags=() singulars=()
    while IFS= read -r entry; do
        IFS=', ' read -ra parts <<<"${entry%%$'\t'*}"
        for name in "${parts[@]}"; do
            [[ $name == -* ]] || continue
            flags[${name/\[no-\]/}]=$entry
            flags[${name/\[no-\]/no-}]=$entry
            [[ $name != --*s || ${parts[-1]} == -* ]] || singulars[${name%s}]=$entry
        done
    done < <(_profkit_entries)
}

# Sets the caller's `entry` to that of a flag, and succeeds if the flag takes a value.
_profkit_takes_value() {
    entry=${flags[$1]-${singulars[$1]-}}
    [[ ${entry%%$'\t'*} =~ \ [A-Z.]+$ ]]
}

# usage: _profkit_read_help COMMAND WORD...
# Sets the caller's `help` and flags. The format and switches such as --simulate add flags. No other
# word is passed on, nor a format that is a path, so that Tab loads only installed plugins.
_profkit_read_help() {
    local word previous='' entry choosers=()
    help=$(_profkit_ask "$1" --help)
    _profkit_read_flags <<<"$help"
    for word in "${@:2}"; do
        [[ $previous != -f && $previous != --format ]] || word=--format=$word
        if [[ $word == --format=* || $word == -f?* ]]; then
            [[ $word == */* ]] || choosers+=("$word")
        elif [[ $word == --* && ${flags[$word]-} ]] && ! _profkit_takes_value "$word"; then
            choosers+=("$word")
        fi
        previous=$word
    done
    ((${#choosers[@]})) && help=$(_profkit_ask "$1" --help "${choosers[@]}") &&
        _profkit_read_flags <<<"$help"
}

# usage: _profkit_program WORD...
# Completes the command to launch, of which these words are already there.
_profkit_program() {
    compopt -o default
    (($#)) || [[ $current == */* ]] || _profkit_offer '' < <(compgen -c -- "$current")
}

# usage: _profkit_argument COMMAND POSITION
_profkit_argument() {
    local usage choices='^\[?([a-z]+(\|[a-z]+)+)\]?$'
    read -ra usage <<<"${help#"usage: profkit $1 "}"
    if [[ $1 == plugins ]]; then
        _profkit_offer '' < <(_profkit_plugins && printf '%s\n' target report)
    elif [[ ${usage[$2]-} =~ $choices ]]; then
        _profkit_offer '' <<<"${BASH_REMATCH[1]//|/$'\n'}"
    else
        compopt -o default
    fi
}

# usage: _profkit_command COMMAND WORD...
_profkit_command() {
    local command=$1 help entry position=0
    local -A flags singulars
    _profkit_read_help "$@"
    shift
    while (($#)); do
        if [[ $1 == -- ]]; then
            _profkit_program "${@:2}"
            return
        elif [[ $1 != -* ]]; then
            position=$((position + 1))
        elif _profkit_takes_value "$1"; then
            shift
            (($#)) || { _profkit_value '' "$entry" && return; }
        fi
        shift
    done
    if [[ $current == --*=* ]]; then
        _profkit_takes_value "${current%%=*}" && _profkit_value "${current%%=*}=" "$entry"
    elif [[ $current == -* ]]; then
        _profkit_offer '' < <(printf '%s\n' "${!flags[@]}")
    else
        _profkit_argument "$command" "$position"
    fi
}

_profkit() {
    local IFS=$' \t\n' profkit=${1/#\~\//$HOME/} line=${COMP_LINE:0:COMP_POINT} words
    # COMP_WORDS is also cut at = and :, which are parts of our words.
    local current=${line##*[[:space:]]}
    local kept=${current%"$2"}
    read -ra words <<<"${line%"$current"}"
    words=("${words[@]:1}")
    while [[ ${words[0]-} == -* ]]; do words=("${words[@]:1}"); done
    COMPREPLY=()
    if ((${#words[@]})) && [[ ${words[0]} != help ]]; then
        _profkit_command "${words[@]}"
    elif [[ $current == -* ]]; then
        _profkit_offer '' < <(printf '%s\n' --help --version)
    else
        _profkit_offer '' < <(_profkit_ask --help | _profkit_entries | cut -f 1)
    fi
}

complete -F _profkit profkit
