import json
import re

import pytest
from support.biztalk import BINDINGS, X12_SETTINGS, bindings, send_port, tags
from support.imports import read_yaml
from support.workspaces import x12

from edibatch import EdibatchError, Workspace
from edibatch.migrating.importers.including import with_include

BATCH = {
    "Id": 7,
    "Name": "Evening orders",
    "StartDate": "2027-01-01T00:00:00",
    "EndDate": "9999-12-31T23:59:59.9999999",
    "TerminationCount": 0,
    "Filter": {"Groups": [{"Statements": [{"Property": "EDI.ST01", "Operator": "Equals", "Value": "850"}]}]},
}
FIRST = {"FirstRelease": "2027-01-04T17:30:00"}


@pytest.fixture
def workspace(tmp_path):
    (tmp_path / "w").mkdir()
    with Workspace(tmp_path / "w") as made:
        yield made


def imported(workspace, content, name="Bindings.xml"):
    path = workspace.root.parent / name
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    notes = "\n".join(workspace.import_(path).notes)
    assert workspace.check().problems == []
    return notes


def partner_file(workspace, name="Acme-Stores"):
    return read_yaml(workspace.root / f"partners/{name}.yaml")


def management_api(*batches):
    sending = {
        "SenderBusinessIdentity": {"Qualifier": "ZZ", "Value": "SHOP"},
        "ReceiveBusinessIdentity": {"Qualifier": "ZZ", "Value": "ACME"},
        "ProtocolSettings": {},
        "BatchDescriptions": list(batches),
    }
    content = {"X12AgreementContent": {"SendAgreement": sending}, "AS2AgreementContent": {"SendAgreement": sending}}
    return {"Name": "A", "Protocol": "X12", "ReceivePartner": {"PartnerName": "acme"}, "AgreementContent": content}


def test_imported_bindings_send_as_the_agreement_says_but_only_to_a_scratch_folder(workspace):
    notes = imported(workspace, BINDINGS)
    workspace.run()
    (workspace.root / "trial/in/FromErp/a.edi").write_text(x12("P1", "P2"))
    workspace.run()
    first, second = sorted((workspace.root / "trial/out/ToAcme").glob("*.txt"))
    assert (first.name, second.name) == ("PO_500.txt", "PO_501.txt")
    isa, gs, st = second.read_text().splitlines()[:3]
    assert re.fullmatch(r"ISA\|00\| {10}\|00\| {10}\|ZZ\|SHOP {11}\|01\|ACME .*\|U\|00401\|000000501\|0\|P\|:~", isa)
    assert re.fullmatch(r"GS\|PO\|SHOPAPP\|ACME\|\d{8}\|\d{4}\|2\|X\|004010~", gs)
    assert st == "ST|850|0002~"
    for listed in ("PreserveInterchange = true", r"\\files\edi", r"D:\erp\export", "OrderTo850.btm.cs", "flat_file"):
        assert listed in notes
    assert r"\\files\edi" in (workspace.root / "partners/Acme-Stores.yaml").read_text()


def test_importing_again_changes_nothing(workspace):
    imported(workspace, BINDINGS)
    assert workspace.import_(workspace.root.parent / "Bindings.xml").files == ()


def test_each_port_keeps_to_its_own_documents(workspace):
    orders, invoices = ([("BTS.MessageType", f"urn:x#X12_00401_{type_}")] for type_ in ("850", "810"))
    ports = send_port("A", orders), send_port("Archive", orders), send_port("B", invoices)
    imported(workspace, bindings(*ports, names=["A", "Archive", "B"]))
    (workspace.root / "a.edi").write_text(x12("P1"))
    workspace.submit(workspace.root / "a.edi")
    workspace.run()
    assert sorted(path.parent.name for path in workspace.root.glob("trial/out/*/*.txt")) == ["A", "Archive"]


def test_a_filter_that_cannot_be_carried_over_takes_nothing_rather_than_too_much(workspace):
    port = send_port("ToAcme", [("BTS.ReceivePortName", "FromErp"), ("Shop.Properties.Customer", "ACME")])
    notes = imported(workspace, bindings(port))
    assert "filter" not in partner_file(workspace)["batches"]["ToAcme"]
    assert "BTS.ReceivePortName = FromErp and Shop.Properties.Customer = ACME" in notes


def test_what_has_no_equivalent_is_listed_and_no_secret_is_written(workspace):
    backup = "<SecondaryTransport><Address>x</Address></SecondaryTransport>"
    ports = send_port("ToAcme", address="ftp://me:hunter2@host/%SourceFileName%", more=backup), send_port("Stray")
    settings = X12_SETTINGS | {"SecurityQualifier": "01", "PasswordValue": "hunter2", "GroupHeaderVersion": "00401"}
    notes = imported(workspace, bindings(*ports, settings=settings | {"Novelty": 3}))
    for listed in (
        "backup transport",
        "Send port Stray",
        "Novelty = 3",
        "security: {qualifier: 01",
        "%SourceFileName%",
    ):
        assert listed in notes
    assert "hunter2" not in notes + (workspace.root / "partners/Acme-Stores.yaml").read_text()


def test_a_logic_apps_agreement(workspace):
    settings = {
        "framingSettings": {
            "characterSet": "UNOC",
            "protocolVersion": 3,
            "dataElementSeparator": 43,
            "componentSeparator": 58,
            "segmentTerminator": 39,
            "releaseIndicator": 63,
            "repetitionSeparator": 42,
            "decimalPointIndicator": "Comma",
            "segmentTerminatorSuffix": "CRLF",
        },
        "envelopeSettings": {
            "applyDelimiterStringAdvice": True,
            "createGroupingSegments": True,
            "isTestInterchange": True,
            "rolloverInterchangeControlNumber": True,
            "transactionSetControlNumberPrefix": "M",
        },
        "acknowledgementSettings": {"needTechnicalAcknowledgement": True},
        "envelopeOverrides": [{"messageId": "INVOIC", "receiverApplicationId": "PAYABLES"}],
    }
    sending = {
        "senderBusinessIdentity": {"qualifier": "14", "value": "0123"},
        "receiverBusinessIdentity": {"qualifier": "14", "value": "456"},
        "protocolSettings": settings,
    }
    properties = {"guestPartner": "Nordic", "content": {"edifact": {"sendAgreement": sending}}}
    imported(workspace, {"value": [{"name": "orders", "properties": properties}]}, "agreements.json")
    assert partner_file(workspace, "Nordic")["partners"]["Nordic"] == {
        "standard": "edifact",
        "sender": {"qualifier": "14", "id": "0123"},
        "receiver": {"qualifier": "14", "id": "456"},
        "test": "true",
        "syntax": "UNOC:3",
        "una": "true",
        "delimiters": {"element": "+", "component": ":", "segment": "'", "suffix": "\r\n", "release": "?"},
        "decimal": ",",
        "request_acknowledgment": "true",
        "ung": "true",
        "document_types": {"INVOIC": {"receiver": {"id": "PAYABLES"}}},
        "numbers": {"interchange": {"wrap": "true"}, "document": {"prefix": "M", "run_on": "true"}},
    }


@pytest.mark.parametrize(
    ("rule", "release"),
    [
        ({"MessageCountRelease": {"MessageScope": "Interchange", "MessageCount": 50}}, {"documents": "50"}),
        ({"MessageCountRelease": {"MessageScope": "Group", "MessageCount": 5}}, {"documents_per_group": "5"}),
        ({"InterchangeSizeRelease": {"CharacterCount": 9000}}, {"characters": "9000"}),
        ({"ManualRelease": {}}, None),
        (
            {"TimeBasedRelease": {**FIRST, "HourlyRecurrence": {"Hours": 1, "Minutes": 30}}},
            {"schedule": "every 90m from 2027-01-04 17:30"},
        ),
        (
            {"TimeBasedRelease": {**FIRST, "DailyRecurrence": {"Days": 2}, "SendEmptyBatchSignal": True}},
            {"schedule": "every 2d from 2027-01-04 17:30", "send_empty": "true"},
        ),
        (
            {"TimeBasedRelease": {**FIRST, "WeeklyRecurrence": {"WeekDays": "Monday, Friday"}}},
            {"schedule": "30 17 * * 1,5"},
        ),
    ],
)
def test_a_batch_keeps_its_filter_and_its_release_rule(workspace, rule, release):
    imported(workspace, management_api(BATCH | rule), "agreement.json")
    batch = partner_file(workspace, "acme")["batches"]["Evening-orders"]
    assert batch.pop("release", None) == release
    assert batch == {"partner": "acme", "id": "7", "filter": "type = '850'", "active": {"from": "2027-01-01 00:00"}}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", BINDINGS[:-200], r"a.xml:\d+: not valid XML"),
        ("a.xml", BINDINGS.replace("&lt;/Group&gt;", ""), "a.xml:3: the filter of send port ToAcme"),
        ("a.json", json.dumps(management_api(), indent=1)[:-40], r"a.json:\d+: is not valid JSON"),
        ("a.json", json.dumps(BATCH), "holds no agreement"),
        ("a.json", json.dumps(management_api()), "partner acme is already defined"),
    ],
)
def test_a_file_that_cannot_be_imported_leaves_the_workspace_as_it_was(local_shop, name, content, message):
    workspace, path = local_shop.workspace, local_shop.write(name, content)
    before = {each: each.read_bytes() for each in local_shop.root.rglob("*") if each.is_file()}
    with pytest.raises(EdibatchError, match=message):
        workspace.import_(path)
    assert {each: each.read_bytes() for each in local_shop.root.rglob("*") if each.is_file()} == before


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("# mine\nsettle: 1s", "# mine\nsettle: 1s\n\ninclude: [partners/*.yaml]\n"),
        ("include: [a.yaml]  # mine\n", "include: [a.yaml, partners/*.yaml]  # mine\n"),
        ("include: a.yaml\r\npoll: 1s\r\n", "include: [a.yaml, partners/*.yaml]\r\npoll: 1s\r\n"),
        ("include:\n  - a.yaml\n", "include:\n  - partners/*.yaml\n  - a.yaml\n"),
        ("include: []\n", "include: [partners/*.yaml]\n"),
        ("include: ['*/*.yaml']\n", "include: ['*/*.yaml']\n"),
    ],
)
def test_the_include_is_added_and_the_rest_is_left_as_written(before, after):
    assert with_include(before, "partners") == after


def test_the_public_bindings(shared, workspace):
    notes = {path.name: imported(workspace, path.read_text("utf-8-sig"), path.name) for path in bindings_in(shared)}
    contoso = partner_file(workspace, "Contoso")
    assert contoso["partners"]["Contoso"]["syntax"] == "UNOB:1"
    assert contoso["batches"]["SndInvoice_Contoso"]["filter"] == "inbox = 'RcvInvoice_SalesDep'"
    assert contoso["ports"]["SndInvoice_Contoso"]["name"] == "INVOIC_{control_number}.txt"
    for path in bindings_in(shared):
        for name in re.findall(r'<(?:SendPort|ReceivePort) Name="([^"]+)"', path.read_text("utf-8-sig")):
            assert name in notes[path.name] or name == "BatchControlMessageRecvPort"


def bindings_in(shared):
    return sorted((shared / "corpus/biztalk/bindings").iterdir())


def template(envelope):
    """A deployment template with one EDIFACT agreement, whose ids are a variable and a parameter."""
    sending = {
        "senderBusinessIdentity": {"qualifier": "14", "value": "[variables('us')]"},
        "receiverBusinessIdentity": {"qualifier": "14", "value": "[parameters('them')]"},
        "protocolSettings": {"envelopeSettings": envelope},
    }
    return {
        "parameters": {"them": {"defaultValue": "THEIRS"}, "host": {"defaultValue": "OURS"}},
        "variables": {"us": "[parameters('host')]"},
        "resources": [{"properties": {"guestPartner": "Nordic", "content": {"edifact": {"sendAgreement": sending}}}}],
    }


def test_a_templates_variables_and_defaults_are_filled_in(workspace):
    imported(workspace, template({}), "template.json")
    partner = partner_file(workspace, "Nordic")["partners"]["Nordic"]
    assert (partner["sender"]["id"], partner["receiver"]["id"]) == ("OURS", "THEIRS")


@pytest.mark.parametrize("has_groups", [False, True])
def test_an_edifact_agreements_group_numbers_count_only_if_it_has_groups(workspace, has_groups):
    envelope = {"createGroupingSegments": has_groups, "rolloverGroupControlNumber": True}
    imported(workspace, template(envelope), "template.json")
    assert ("group" in partner_file(workspace, "Nordic")["partners"]["Nordic"]["numbers"]) == has_groups


def sent(workspace):
    """The bytes of the one file that an order in the inbox makes."""
    workspace.run()
    (workspace.root / "trial/in/FromErp/a.edi").write_text(x12("P1"))
    workspace.run()
    (path,) = workspace.root.glob("trial/out/ToAcme/*.txt")
    return path.read_bytes()


FROM_ERP = [("BTS.ReceivePortName", "FromErp")]
HOST = tags(KeyValuePairOfstringstring=tags(key="biztalk.HostParty", value="True"))


@pytest.mark.parametrize(
    ("settings", "end_of_isa", "noted"),
    [
        ({"ComponentSeparator": 94}, b"|U|00401|000000500|0|P|^~\nGS", ""),
        ({"ComponentSeparator": 94, "ControlVersionNumber": "00501"}, b"|{|00501|000000500|0|P|^~\nGS", "U in ISA11"),
        ({"SegmentTerminator": 0, "SegmentTerminatorSuffix": 3}, b"|P|:\r\nGS", ""),
        ({"SegmentTerminator": 133, "SegmentTerminatorSuffix": 0}, b"|P|:\x85GS", "Latin-1"),
    ],
)
def test_unusual_delimiters_are_kept(workspace, settings, end_of_isa, noted):
    assert noted in imported(workspace, bindings(send_port("ToAcme", FROM_ERP), settings=X12_SETTINGS | settings))
    assert end_of_isa in sent(workspace)


@pytest.mark.parametrize(
    "content",
    [BINDINGS.replace("Stores</Name>", f"Stores</Name>{tags(CustomSettings=HOST)}"), BINDINGS.replace(HOST, "")],
    ids=["both", "neither"],
)
def test_where_the_hosts_do_not_tell_we_are_the_party_that_sends(workspace, content):
    assert "which of" not in imported(workspace, content)
    assert b"|ZZ|SHOP           |01|ACME " in sent(workspace)


@pytest.mark.parametrize("name", ["EnvelopeOverrides", "X12EnvelopeOverrides"])
def test_the_envelope_of_a_document_type_in_bindings(workspace, name):
    envelope = tags(
        X12EnvelopeOverrides=tags(MessageId=850, ReceiverApplicationId="BUYING", HeaderVersion="004010VICS")
    )
    imported(workspace, bindings(send_port("ToAcme", FROM_ERP), settings=X12_SETTINGS | {name: envelope}))
    assert re.search(rb"GS\|PO\|SHOPAPP\|BUYING\|.*\|004010VICS~", sent(workspace))


def test_a_send_ports_map_is_named_as_the_transform_that_an_inbox_needs(workspace):
    port = send_port("ToAcme", FROM_ERP, more='<Transforms><Transform FullName="Shop.Maps.To810"/></Transforms>')
    assert "`transform: To810.btm.cs`" in imported(workspace, bindings(port))


HOUR = 36_000_000_000


@pytest.mark.parametrize(
    ("values", "release"),
    [
        ({"MessageCount": 50, "MessageScope": 1}, {"documents": "50"}),
        ({"InterchangeSize": 9000}, {"characters": "9000"}),
        ({"RecurrenceTicks": HOUR * 3 // 2}, {"schedule": "every 90m from 2027-01-04 17:30"}),
        (
            {"RecurrenceTicks": HOUR * 48, "SendEmptyBatchSignal": "true"},
            {"schedule": "every 2d from 2027-01-04 17:30", "send_empty": "true"},
        ),
        ({"RecurrenceTicks": HOUR * 24, "WeekDays": 34}, None),
        ({"MessageCount": 50, "InterchangeSize": 9000}, None),
        ({}, None),
    ],
)
def test_a_batch_in_bindings_keeps_a_rule_that_leaves_no_doubt(workspace, values, release):
    stored = {"Name": "Evening", "FilterBytes": "AAEA", "ReleaseCriteriaType": 1, "MessageCount": 0, **FIRST, **values}
    batches = tags(BatchDescriptions=tags(BatchDescription=tags(**stored)))
    content = bindings(send_port("ToAcme", [("EDI.BatchName", "Evening")]))
    notes = imported(workspace, content.replace("<SendPorts>", f"{batches}<SendPorts>"))
    batch = partner_file(workspace)["batches"]["Evening"]
    assert (batch.get("release"), batch.get("filter")) == (release, None)
    assert "filter of batch Evening is in a form that cannot be read" in notes
    assert ("goes only on a trigger" in notes) == (release is None)


def test_a_party_of_biztalk_2009_is_listed_with_its_aliases_and_ports(workspace):
    parts = tags(Aliases='<PartyAlias Qualifier="ZZ" Value="ACME"/>', SendPorts='<SendPortRef Name="ToAcme"/>')
    content = re.sub("(?<=<PartyCollection>).*(?=</PartyCollection>)", f'<Party Name="Acme">{parts}</Party>', BINDINGS)
    assert "Its aliases are: ZZ ACME. Its send ports are: ToAcme." in imported(workspace, content)
