import io

import pytest

from edibatch.core.problems import InputError
from edibatch.migrating.biztalk import ControlMessage, read_xml

NAMESPACE = "http://SQLControlMessage.IssueSelect"


def read(*records, encoding="utf-8"):
    body = "".join(f"<PAM_Control>{record}</PAM_Control>" for record in records)
    text = f'<ControlMessage xmlns="{NAMESPACE}">{body}</ControlMessage>'
    return read_xml(io.BytesIO(text.encode(encoding)), "go.xml")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_2010_form(encoding):
    record = """<DestinationParty>4</DestinationParty><EdiMessageType>0</EdiMessageType>
        <ActionType>EdiBatchOverride</ActionType><ActionDateTime>2027-01-04T10:00:00.000</ActionDateTime>
        <UsedOnce>0</UsedOnce><BatchId> 1 </BatchId><BatchName>Batch850</BatchName>
        <DestinationPartyName>Part_Receiver</DestinationPartyName><SenderPartyName>Us</SenderPartyName>
        <AgreementName/><ReceiverPartyNameType>1</ReceiverPartyNameType><ToBeBatched>1</ToBeBatched>"""
    assert read(record, encoding=encoding) == [ControlMessage("release", "1", "Batch850", "Part_Receiver", "4", "x12")]


def test_the_older_form_with_prefixes_and_empty_elements():
    text = f"""<ns0:ControlMessage xmlns:ns0="{NAMESPACE}"><ns0:PAM_Control><DestinationParty>7</DestinationParty>
        <ns0:EdiMessageType>1</ns0:EdiMessageType><ActionType>EdiBatchTerminate</ActionType><BatchId/>
        <BatchName> </BatchName></ns0:PAM_Control></ns0:ControlMessage>"""
    assert read_xml(io.BytesIO(text.encode()), "go.xml") == [ControlMessage("stop", party_id="7", standard="edifact")]


def test_several_records_keep_their_order():
    assert read(
        "<ActionType>edibatchactivate</ActionType><BatchID>2</BatchID>",
        "<ActionType>EdiBatchOverride</ActionType><BatchId>1</BatchId>",
    ) == [ControlMessage("start", "2"), ControlMessage("release", "1")]


@pytest.mark.parametrize(
    ("records", "said"),
    [
        ([], "must hold PAM_Control"),
        (["<BatchId>1</BatchId>"], "not an action"),
        (["<ActionType>EdiBatchOveride</ActionType><BatchId>1</BatchId>"], "Did you mean EdiBatchOverride?"),
        (["<ActionType>EdiBatchOverride</ActionType><BatchId/>"], "names no batch"),
        (["<ActionType>EdiBatchOverride</ActionType><BatchId>1</BatchId><BatchId>2</BatchId>"], "given twice"),
        (["<ActionType>EdiBatchOverride</ActionType><EdiMessageType>2</EdiMessageType>"], "not a standard"),
    ],
)
def test_an_unclear_message_is_refused(records, said):
    with pytest.raises(InputError, match="bad-control-message") as error:
        read(*records)
    assert said in str(error.value)
