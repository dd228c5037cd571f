"""Keeps a workspace whose history release 0.1.0 sent, and that later rules would have held. Run it with that release:

USER=operator LOGNAME=operator PYTHONPATH=tests python tests/ledger/released/history/record.py 0002.zip
"""

import shutil
import sys
import tempfile
from contextlib import chdir
from pathlib import Path

from support.workspaces import Shop, partner, x12

with tempfile.TemporaryDirectory() as folder:
    with chdir(folder), Shop(Path()) as shop:
        del shop.map["properties"]["partner"]
        shop.batch["filter"] = "store <> 'B'"
        shop.add("007", po=" P7 ")
        shop.add("moved")
        shop.flush()
        shop.add_partner("bolt", filter="store <> 'C'")  # It gets the history too.
        shop.add(7, **{**shop.rows.pop("007"), "id": 7})
        shop.add("own", store="C")
        shop.flush()
        shop.add("own", store="B")
        shop.submit(x12("TEST").replace("*0*P*", "*0*T*"), batch="orders")
        shop.flush()
        shop.settings["partners"]["bolt"] = partner("BOLT2")  # Its whole history is suspended.
        shop.add("waits", "cancelled", store="C")
        shop.run()
    shutil.make_archive(sys.argv[1].removesuffix(".zip"), "zip", folder)
