# shellcheck shell=bash
# For bash, and for zsh after bashcompinit. Each program says itself what may come next.

_benchwatch() {
  mapfile -t COMPREPLY < <("$1" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | grep .)
}
complete -o default -F _benchwatch benchwatch benchwatchd benchwatch-agent
