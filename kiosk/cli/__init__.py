"""The command line. A command parses its options, calls the service and prints the answer.

`main` has the table of commands. `options`, `console` and `service_access` hold what they share.
Each other module holds a few related commands, and is named after the first.

Loading libraries takes longer than most commands' work, so imports are deferred at these seams:

    main        imports a command's module only when that command is named
    deferred/   holds the work of the commands that load the most
    run         draws the first screen before it loads the service

Elsewhere, an import inside a function has a comment that says what it saves.
"""
