"""Documents of both directions are found by their own numbers, and by those that they refer to."""

import pytest
from click.testing import CliRunner
from support.supplier import Supplier
from support.workspaces import x12

from edibatch.core.problems import ConfigError
from edibatch.interfaces.cli.app import app
from edibatch.ledger.references import BLOCK


@pytest.fixture
def supplier(tmp_path, shop):
    with Supplier(tmp_path / "supplier", shop.settings.get("store")) as made:
        made.root.mkdir()
        made.map.update(type="810", segments=["BIG*20270104*I{id}**{po}", "TDS*100"])
        yield made


def found(shop, number):
    return [(each.type, each.key) for each in shop.workspace.documents(reference=number)]


def test_an_order_and_all_that_answered_it(supplier):
    supplier.receive("PO-1", "PO-10")
    supplier.add(1, 2, po="PO-1")
    supplier.add(3, po="PO-10")
    supplier.submit(x12(("856", "SH", "BSN*00*S1*20270104*1200~HL*1**O~PRF*PO-1~")), partner="acme")
    supplier.flush()
    assert [type_ for type_, _ in found(supplier, " po-1 ")] == ["850", "856", "810", "810"]
    assert found(supplier, "I3") == [("810", "3")]
    assert found(supplier, "PO") == found(supplier, "PO_1") == found(supplier, "%") == found(supplier, "\0") == []
    assert [each.document.type for each in supplier.workspace.trace("PO-10")] == ["850", "810"]
    listing = CliRunner().invoke(app, ["-C", str(supplier.root), "documents", "--reference", "PO-10"]).output
    assert listing.splitlines()[-1].endswith("BIG02 I3, BIG04 PO-10")


def test_a_document_with_the_key_is_traced_before_one_that_refers_to_it(local_shop):
    local_shop.add(1, po="2")
    local_shop.add(2)
    local_shop.run()
    assert [each.document.key for each in local_shop.workspace.trace("2")] == ["2", "1"]


def test_a_map_of_either_direction_adds_its_own(supplier):
    supplier.map["references"] = {"sales order": "'SO-' || id", "note": "note"}
    supplier.inbound |= {"values": {"erp": "'SO-' || right(po, 1)"}, "references": ["erp"]}
    supplier.add(1)
    supplier.receive("PO-1")
    documents = supplier.workspace.documents(reference="SO-1")
    assert {each.type: each.references[-1].name for each in documents} == {"810": "sales order", "850": "erp"}
    assert supplier.workspace.trace("1")[0].properties.keys() == {"partner", "store", "map"}
    supplier.inbound["references"] = "nothing"
    with pytest.raises(ConfigError, match="no column nothing"):
        supplier.run()


def test_references_follow_a_copy_that_is_made_again_or_resent_and_go_with_a_purge(shop):
    shop.add(*range(1, BLOCK + 3))
    shop.run()
    shop.add(BLOCK, po="Ünïon")
    shop.flush()
    assert (found(shop, f"P{BLOCK}"), found(shop, "ünïon")) == ([], [("850", str(BLOCK))])
    assert found(shop, f"P{BLOCK - 1}") == [("850", str(BLOCK - 1))]
    shop.workspace.resend(keys="1", renumber=True)
    assert found(shop, "P1") == [("850", "1")] * 2
    shop.wait(days=2)
    shop.workspace.purge(older_than="1d")
    assert found(shop, "P1") == []
