import sys

from gatewood.cli import main

sys.exit(main())
