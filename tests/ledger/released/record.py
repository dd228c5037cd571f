"""Keeps a workspace with a little of everything in its ledger. Run it when a ledger format is released:

USER=operator LOGNAME=operator PYTHONPATH=tests python tests/ledger/released/record.py tests/ledger/released/FORMAT.zip
"""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from support.serving import acknowledgment
from support.workspaces import Shop, x12


def add(shop, *ids, **values):
    """Adds orders, with two lines each."""
    shop.add(*ids, **values)
    shop.write("lines.csv", "id,qty\n" + "".join(f"{id_},{qty}\n" for id_ in shop.rows for qty in (id_, 10)))


with tempfile.TemporaryDirectory() as folder:
    with chdir(folder), Shop(Path()) as shop:
        shop.settings["sources"]["lines"] = "lines.csv"
        shop.map["segments"][1] = {"for_each": "lines", "match": "id", "segments": ["PO1*{position}*{qty}*EA*1"]}
        shop.batch["release"] = {"documents": 3}
        add(shop, 1)
        shop.run(baseline=True)
        add(shop, 2, 3, 4)
        shop.flush()
        shop.submit(acknowledgment("A", "R", "A"))
        shop.submit(x12("FILED"), partner="acme")
        shop.flush()
        add(shop, 5)
        add(shop, 6, 7, date="2027-02-30")
        shop.run()
        shop.workspace.discard("7")
    shutil.rmtree(Path(folder, "out"))
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder)
