# The program works out the candidates, so they are always those of the version that is being run.

function __waveprof_answer
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~/' "$HOME/" -- $words[1])
    $program __complete $words[2..] "$typed" 2>/dev/null
end

function __waveprof_words
    set -l lines (__waveprof_answer)
    string join \n -- $lines[2..]
end

function __waveprof_takes_files
    set -l lines (__waveprof_answer)
    test "$lines[1]" = files
end

complete -c waveprof -f -a '(__waveprof_words)'
complete -c waveprof -n __waveprof_takes_files -F
