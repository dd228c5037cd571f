import pytest

from edibatch import InputError


@pytest.fixture
def shop(local_shop):
    local_shop.add_partner("bolt")
    local_shop.settings["partners"]["bolt"]["delimiters"] = {"element": "|"}
    local_shop.add(1)
    local_shop.add(2, qty="x")
    local_shop.add(3, partner="bolt")
    return local_shop


def test_faulty_documents_are_left_out_and_nothing_is_stored(shop):
    rendering = shop.workspace.render("order")
    assert rendering.content == (
        b"ST*850*0001~BEG*00*SA*P1**20270102~PO1*1*1*EA*1~SE*4*0001~"
        b"ST*850*0002~BEG*00*SA*P3**20270102~PO1*1*1*EA*1~SE*4*0002~"
    )
    assert ([each.key for each in rendering.faulty], rendering.exit_status) == (["2"], 1)
    assert not (shop.root / "ledger.id").exists()


def test_a_partner_gets_its_own_documents_in_its_own_delimiters(shop):
    content = shop.workspace.render("order", "bolt").content
    assert content == b"ST|850|0001~BEG|00|SA|P3||20270102~PO1|1|1|EA|1~SE|4|0001~"


def test_variants_apply_to_their_partners_documents(shop):
    shop.map["segments"][1] = {"id": "line", "segments": [shop.map["segments"][1]]}
    shop.write("maps/bolt.yaml", "extends: order\npartner: bolt\nafter:\n  line:\n    - CTT*1\n")
    assert [b"CTT" in each for each in shop.workspace.render("order").content.split(b"ST*")[1:]] == [False, True]


def test_against_what_another_system_sent(shop):
    del shop.rows[2]
    shop.flush()
    sent = shop.root / "out/acme-1.edi"
    assert shop.workspace.render("order", "acme", against=sent).differences == []
    shop.add(1, qty=4)
    [difference] = shop.workspace.render("order", "acme", against=sent).differences
    assert (difference.key, difference.element, difference.ours, difference.theirs) == ("1", "PO102", "4", "1")


def test_a_render_that_fails_leaves_the_earlier_file(shop):
    output = shop.write("earlier.edi", "earlier")
    shop.settings["sources"]["orders"] = "absent.csv"
    with pytest.raises(InputError):
        shop.workspace.render("order", output=output)
    assert output.read_text() == "earlier"
