"""``python -m artic``."""

from artic.cli import main

if __name__ == "__main__":
    main()
