# shellcheck shell=bash
# The command lines of tools/install and tools/package. Source common.sh first.

refuse_usage() {
    say "$1. See tools/${0##*/} --help"
    exit 2
}

# read_folder_options USAGE "NAME..." ARGUMENT... sets the variable NAME to the absolute path that
# `--NAME DIR` or `--NAME=DIR` gives.
read_folder_options() {
    local usage=$1 names=" $2 " name value
    shift 2
    while (($# > 0)); do
        if [[ $1 == --help || $1 == -h ]]; then
            echo "$usage"
            exit 0
        fi
        name=${1%%=*}
        [[ $name =~ ^--[a-z]+$ && $names == *" ${name#--} "* ]] || refuse_usage "unknown option $1"
        if [[ $1 == *=* ]]; then
            value=${1#*=}
        elif [[ ${2---} != --* ]]; then
            value=$2 && shift
        else
            value=
        fi
        shift
        [[ -n $value ]] || refuse_usage "$name needs a folder"
        # The shell leaves the tilde of --prefix=~/x as it is.
        [[ $value/ != \~/* ]] || value=$HOME${value#\~}
        printf -v "${name#--}" %s "$(realpath --canonicalize-missing --no-symlinks -- "$value")"
    done
}

need_writable() {
    local folder
    for folder in "$@"; do
        if ! mkdir -p "$folder" 2>/dev/null || [[ ! -w $folder ]]; then
            die "cannot write to $folder. Choose a folder of your own, or run this with sudo"
        fi
    done
}
