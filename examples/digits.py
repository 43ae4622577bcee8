"""Write scikit-learn's bundled digits as a CSV file: `python examples/digits.py FILE`.

They are 8 x 8 pictures from the UCI optical digits set, by E. Alpaydin and C. Kaynak.
"""

import sys
from pathlib import Path

from sklearn.datasets import load_digits

from gatewood.models.files import write_atomically

table = load_digits(as_frame=True).frame.astype(int).rename(columns={"target": "digit"})
write_atomically(Path(sys.argv[1]), table.to_csv(index=False).encode())
