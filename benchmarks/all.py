"""Every timing, each beside its peer. Run it on a quiet machine.

./run setup train && ./run setup benchmark && ./run setup gazebo
./run exec python benchmarks/all.py [SET_OF_PLANS ...]
"""

import subprocess
import sys
from pathlib import Path

if __name__ == "__main__":
    here, plans = Path(__file__).parent, sys.argv[1:]
    commands = ([here / "perception.py"], [here / "walls.py", *plans], [here / "dataset.py"])
    sys.exit(max(subprocess.call([sys.executable, *command]) for command in commands))
