complete -c benchwatch -a '(benchwatch --complete (commandline -opc)[2..] (commandline -ct | string collect -a))'
