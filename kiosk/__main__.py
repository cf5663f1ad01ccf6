"""`python -m kiosk` is the `sigkiosk` command."""

from kiosk.cli.main import main

if __name__ == "__main__":
    main()
