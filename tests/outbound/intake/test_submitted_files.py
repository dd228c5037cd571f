"""Submitted files of kinds that other tools have got wrong."""

from support.health_documents import ENROLLMENT, HEALTH_DOCUMENTS
from support.interchanges import isa
from support.workspaces import x12

ORDER_AS_INVOICE = ("850", "IN", "BEG*00*SA*P1**20270102~PO1*1~")


def test_a_wrong_functional_id_is_held_until_someone_approves_it(local_shop):
    local_shop.submit(x12(ORDER_AS_INVOICE), partner="acme")
    assert list(local_shop.codes().values()) == [["wrong-functional-id"]]
    local_shop.workspace.resume(all=True)
    local_shop.flush()
    assert "~GS*IN*" in local_shop.files()["acme-1.edi"]


def test_it_is_no_matter_if_the_partner_has_its_own(local_shop):
    local_shop.acme["group"] = {"functional_id": "PO"}
    local_shop.submit(x12(ORDER_AS_INVOICE), partner="acme")
    local_shop.flush()
    assert "~GS*PO*" in local_shop.files()["acme-1.edi"]


def test_a_header_line_has_one_problem(local_shop):
    local_shop.batch["filter"] = "type = '850'"
    local_shop.submit("EXPORT 2027-01-04\n" + x12("P1"))
    assert list(local_shop.codes().values()) == [["stray-text"]]


def test_a_ta1_is_sent_on_as_its_remedy_says(shop):
    text = f"{isa(9, 'ERP', 'HUB')}TA1*000000007*270104*1200*A*000~IEA*0*000000009~"
    assert "--set partner=NAME" in shop.submit(text).files[0].notices[0].remedy
    shop.submit(text, partner="acme")
    shop.add(1)
    shop.flush()
    first, second = shop.files().values()
    assert first[106:] == "TA1*000000007*270104*1200*A*000~IEA*0*000000001~"
    assert "BEG" in second
    assert shop.workspace.verify().problems == ()


def test_the_partners_guide_picks_the_schema_of_a_document_that_names_none(local_shop):
    local_shop.acme["group"] = {"version": ENROLLMENT.version}
    text = HEALTH_DOCUMENTS[ENROLLMENT].replace("\n    ", "").replace("*OH*", "*OHIO*")
    local_shop.submit(x12(("834", "BE", text), version="005010"), partner="acme")
    assert list(local_shop.codes().values()) == [["too-long"]]


def test_validate_reports_envelopes_and_check_warns_of_a_missing_una(local_shop):
    local_shop.acme.update(standard="edifact", syntax="UNOB:2", una=False)
    assert "una-needed" in [each.code for each in local_shop.workspace.check().notes]
    path = local_shop.write("in.edi", x12("P1").replace("*270104*", "*271399*"))
    [report] = local_shop.workspace.validate(path).files
    assert [(each.code, each.element) for each in report.invalid[0].problems] == [("not-a-date", "ISA09")]
