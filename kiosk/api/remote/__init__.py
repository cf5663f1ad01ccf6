"""The processes that read and judge remote ink.

A form is someone else's input, and judging it takes a core. So the API only passes its bytes on:

    pool        the queue, and the API's end of each process
    protocol    what passes between the two
    worker      the process, which opens the store for itself and calls `service.back_office`
    forms       from a form's bytes to its fields and files
"""
