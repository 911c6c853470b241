"""What `make bench` runs. docs/performance.md describes the method."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
# The paper's literal loop lies in scripts/, where the tests find it too.
sys.path.append(str(ROOT / "scripts"))
