import pytest
from support.workspaces import x12

from edibatch.migrating.biztalk.filters import as_sql

X12 = "http://schemas.microsoft.com/BizTalk/EDI/X12/2006#X12_"
DECLARED = {"type", "store", "ship to", "edi.batchname", "edi.batchid", "edi.tobebatched"}


@pytest.mark.parametrize(
    ("pasted", "sql"),
    [
        ('EDI.ISA06 == "ERP            "', "isa06 = 'ERP'"),
        ("EDI.ST01 == 850 And\nedi.gs02 != ERP", "type = '850' And\ngs02 <> 'ERP'"),
        ("(EDI.UNB2_1 Exists) Or EDI.BatchName exists", "(unb2_1 is not null) Or EDI.BatchName is not null"),
        ("EDI.GS06 > 100", "num(gs06) > 100"),
        ("EDI.ISA08 in ('A', 'B')", "isa08 in ('A', 'B')"),
        ("BTS.ReceivePortName = store", "inbox = store"),
        ("BTS.ReceivePortName = lower(store)", "inbox = lower(store)"),
        ("EDI.BatchName == Orders and EDI.BatchId == 7", "EDI.BatchName == 'Orders' and EDI.BatchId == 7"),
        ("EDI.ToBeBatched == False", "EDI.ToBeBatched == False"),
        (f"BTS.MessageType != {X12}00401_850", "not (type = '850' and version like '00401%')"),
        ('BTS.MessageType == "urn:x#EFACT_D96A_INVOIC"', "(type = 'INVOIC' and version like 'D:96A%')"),
        ('type in ("850", "it\'s") and "ship to" = "Store"', "type in ('850', 'it''s') and \"ship to\" = \"Store\""),
        ("store = 'EDI.ST01 == \"850\"'", "store = 'EDI.ST01 == \"850\"'"),
    ],
)
def test_a_pasted_filter_becomes_sql(pasted, sql):
    assert as_sql(pasted, DECLARED) == sql


@pytest.mark.parametrize(
    ("pasted", "is_taken"),
    [
        (f'BTS.MessageType == "{X12}00401_850" And EDI.ISA06 == "ERP"', True),
        (f"BTS.MessageType == {X12}00501_850", False),
        ('EDI.ST01 == "810"', False),
    ],
)
def test_a_batch_routes_by_a_pasted_filter(local_shop, pasted, is_taken):
    local_shop.batch["filter"] = pasted
    local_shop.settings["ports"]["out"]["filter"] = 'EDI.DestinationPartyName == "acme" And EDI.ToBeBatched == False'
    local_shop.submit(x12("P1"))
    local_shop.flush()
    assert local_shop.sent() == ([["P1"]] if is_taken else [])


def test_the_kinds_of_837_are_told_apart():
    assert "X223" in as_sql(f"BTS.MessageType == {X12}00501_837_I", DECLARED)
    assert "X223" not in as_sql(f"BTS.MessageType == {X12}00501_837_P", DECLARED)


def test_a_message_type_that_is_no_edi_is_a_mistake(local_shop):
    local_shop.batch["filter"] = 'BTS.MessageType == "urn:shop#Order"'
    assert [problem.code for problem in local_shop.workspace.check().problems] == ["unknown-property"]
