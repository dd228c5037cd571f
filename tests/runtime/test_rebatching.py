"""Other projects' files through `submit` and `run --flush`: every value arrives, or a true fault is named."""

import pytest
from support.interchanges import read
from support.workspaces import partner

PARTNERS = {
    "x12": partner(
        delimiters={"element": "\x1d", "component": "\x1f", "repetition": "\x1e", "segment": "\x1c"}, encoding="utf-8"
    ),
    "edifact": partner(
        standard="edifact",
        syntax="UNOY:4",
        delimiters={"element": "|", "component": "<", "repetition": "#", "segment": "~", "release": "\\"},
    ),
}
SUSPENDED = {
    "module-ballerina-edi__multi-txn-834_message.edi": {"missing-element", "missing-segment", "segment-out-of-order"},
    "module-ballerina-edi__x12-sender.edi": {"too-long", "conditional-rule"},
    "pyx12__example834_5010.txt": {"too-long"},
    "staedi__sample837-HL-nested.edi": {"level-number"},
    "vscode-edi-support__X12-interchanges.x12": {"missing-segment", "wrong-functional-id"},
    "vscode-edi-support__x12.minify.edi": {"required-rule", "wrong-line-count"},
    "EDI.Net__edifact.01.multi-message.edi": {"wrong-count", "wrong-reference"},
    "EDI.Net__edifact.Paiement.Issue139.EDI": {"wrong-count"},
    "edifact_rails__seperate_lines_different_special_characters.edi": {"wrong-count"},
    "edifactconverter__ORDERNoName.txt": {"missing-element", "too-long"},
    "module-ballerina-edi__order-batch.edi": {"missing-segment", "wrong-line-count"},
    "pydifact__aperak.edi": {"wrong-count"},
    "pydifact__invoice1.edi": {"not-a-date"},
    "staedi__invoic_d93a_una.edi": {"not-a-date"},
    "staedi__orders-with-group.edi": {"wrong-count"},
    "vscode-edi-support__EDIFACT-interchanges.edifact": {"missing-segment"},
    "vscode-edi-support__bug-edifact-escape.edifact": {"missing-segment"},
    "vscode-edi-support__syntaxVersion4.edifact": {"missing-segment", "wrong-line-count"},
    "vscode-edifact__sample_esc_release_char_before_seg_delimiter_single_line.edi": {"unknown-code", "wrong-reference"},
}


@pytest.mark.parametrize("standard", PARTNERS)
def test_every_file_is_rebatched_under_other_delimiters(shared, local_shop, standard):
    shop, paths = local_shop, sorted((shared / "corpus" / standard).iterdir())
    shop.settings["partners"]["acme"] = {**PARTNERS[standard], "test": True}  # Some of the files are marked as tests.
    workspace, seen = shop.workspace, set()
    assert len(paths) > 30
    for path in paths:
        originals = {each.key: each for each in read(path.read_bytes())}
        workspace.submit(path, set={"partner": "acme"})
        delivered = workspace.run(flush=True).delivered
        copies = [copy for key in originals for copy in workspace.documents(key=key)]
        assert len(copies) == len(originals), path.name
        assert {each.code for copy in copies for each in copy.problems} == SUSPENDED.get(path.name, set()), path.name
        assert all(copy.problems or copy.state == "delivered" for copy in copies), path.name
        # Some files are an earlier one in another layout, and what they hold must not go again.
        sent = [originals[copy.key] for copy in copies if not copy.problems and copy.key not in seen]
        seen.update(originals)
        arrived = [document for each in delivered for document in read((shop.root / each.location).read_bytes())]
        assert not any(each.problems for each in arrived), path.name
        assert sorted((each.kind.type, each.kind.version, each.body) for each in arrived) == sorted(
            (each.kind.type, each.kind.version, each.body) for each in sent
        ), path.name
    assert workspace.verify().problems == ()
