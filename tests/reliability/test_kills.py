"""Workers that are killed outright, with SIGKILL or Windows' TerminateProcess."""

import subprocess
import sys

from support.serving import eventually
from support.workspaces import x12


def test_serve_killed_in_the_midst_of_its_work_loses_and_doubles_nothing(local_shop):
    shop, expected = local_shop, []
    shop.settings |= {"settle": "0s", "inboxes": {"erp": {"from": "in"}}}
    shop.batch.update(filter="true", release={"documents": 1})
    signs_of_work = ["in/done/*", "out/.edibatch-staging/*", "out/*.edi"]
    for round_, pattern in enumerate(signs_of_work):
        for number in range(round_ * 20, round_ * 20 + 20):
            shop.write(f"in/{number:03}.edi", x12(f"S{number}", number=number))
            shop.add(number)
            expected += [f"S{number}", f"P{number}"]
        shop.save()
        before = set(shop.root.glob(pattern)), len(shop.files())

        def is_at_work(pattern=pattern, before=before):
            return set(shop.root.glob(pattern)) - before[0] or len(list(shop.root.glob("out/*.edi"))) > before[1]

        command = [sys.executable, "-m", "edibatch", "-C", shop.root, "serve", "--no-http"]
        with subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as serve:
            try:
                eventually(is_at_work)
            finally:
                serve.kill()
    assert shop.flush().exit_status == 0
    assert sorted(po for file in shop.sent() for po in file) == sorted(expected)
    assert list(shop.files()) == [f"acme-{number}.edi" for number in range(1, len(expected) + 1)]
    assert shop.workspace.verify().problems == ()


def test_a_killed_workers_lock_and_transaction_end_with_it(local_shop):
    local_shop.run()
    script = (
        "import sys, time, edibatch\n"
        "ledger = edibatch.Workspace(sys.argv[1]).runtime.ledger()\n"
        "with ledger.lock('port 0 out', wait=True), ledger.write():\n"
        "    print('held', flush=True)\n"
        "    time.sleep(600)\n"
    )
    with subprocess.Popen([sys.executable, "-c", script, local_shop.root], stdout=subprocess.PIPE, text=True) as holder:
        try:
            assert holder.stdout.readline() == "held\n"
            with local_shop.workspace.runtime.ledger().lock("port 0 out", wait=False) as had:
                assert not had
        finally:
            holder.kill()
    local_shop.add(1)
    assert (local_shop.flush().exit_status, local_shop.sent()) == (0, [["P1"]])
