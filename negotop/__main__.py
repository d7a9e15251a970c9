import sys

from negotop.cli import main

sys.exit(main())
