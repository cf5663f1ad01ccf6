"""The HTTP API for tills, and the staff page. It translates: every rule is the service's.

A call passes through these, in order:

    server      listens from the kiosk's start, and loads the rest once somebody needs it
    transport   runs uvicorn on the server's thread, with limits on connections
    app         checks the host, the origin, the size and the token
    routes/     one function for each endpoint, which calls the service
    messages/   the JSON that goes in and out, or `problems` for a refusal
    remote/     the processes that read and judge a back office's files

`context` is what the routes share. A route that is not `async` runs on a pool of threads, so it
may wait for the store. The messages repeat the service's limits, from its constants, so that the
OpenAPI document states them.
"""
