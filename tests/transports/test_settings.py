import subprocess
import sys
from pathlib import PureWindowsPath

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import RootModel
from support.outbox import START
from support.workspaces import partner as x12_partner

from edibatch.core.problems import ConfigError
from edibatch.core.yamlfile import YamlFile
from edibatch.transports import AlarmSettings, AnyPort, inbox_settings, port_settings


def load(text):
    return YamlFile(text, "edibatch.yaml").validate(RootModel[AnyPort]).root


def name(template=None, **values):
    port = port_settings({"to": "out", "name": template})
    usual = {"partner": "acme", "batch": "orders", "control_number": "7", "test": False, "standard": "x12"}
    return port.file_name(**{**usual, **values}, now=START)


@pytest.mark.parametrize(
    ("template", "values", "expected"),
    [
        (None, {}, "acme-7.edi"),
        (None, {"test": True}, "acme-7-test.edi"),
        ("PO.{control_number}", {"test": True}, "PO.7-test"),
        ("{batch}_{standard}_{date}_{time}_{control_number:09}.x12", {}, "orders_x12_20270104_120000_000000007.x12"),
        (None, {"partner": "../a:b"}, "_._a_b-7.edi"),
        ("{partner}.{control_number}", {"partner": "Con"}, "_Con.7"),
    ],
)
def test_file_name(template, values, expected):
    assert name(template, **values) == expected


def test_two_releases_in_one_second_get_two_names():
    assert len({name("{timestamp}-{control_number}.edi", control_number=number) for number in "12"}) == 2


@given(st.text(max_size=400), st.text(max_size=400))
def test_any_partner_and_batch_give_one_safe_name(partner, batch):
    made = name("{partner}.{control_number}.{batch}", partner=partner, batch=batch)
    path = PureWindowsPath(made)
    assert path.parts == (made,) and not path.drive and len(made.encode()) <= 255
    assert made == made.strip(". ") and ".7." in f".{made.strip('_')}." and not set(made) & set('<>:"|?*\0\n')


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("to: out\nname: '{timestamp}.edi'", "needs {control_number}"),
        ("to: out\nname: '{control_numbr}.edi'", "Did you mean control_number?"),
        ("to: out\nname: '{partner.__class__}{control_number}'", "is not a placeholder"),
        ("to: out\nname: 'a/{control_number}'", "A folder belongs in `to`"),
        ("to: out\nname: '{control_number'", "has no partner"),
        ("to: out\nname: '{control_number:>999999}'", "only format"),
        ("to: out\npassword: hunter2", "`password` has no meaning for a port to a folder"),
        ("to: stfp://me:hunter2@host/in", "Did you mean"),
        ("to: sftp://me:hunter2/x@host/in", "%2F"),
        ("to: sftp://me:12/hunter2@host/in", "%2F"),
        ("to: sftp:/me:hunter2@host/in", "not of the form"),
        ("to: sftp://host/in", "needs a user"),
        ("to: mailto:edi@example.com", "There is no mail transport"),
        ("to: file:///srv/edi", "write its path alone"),
        ("to: edi@example.com:/in", "write sftp://user@host/folder"),
        ("to: out\nname: INVOIC_%MessageID%.txt", "write {partner}-{control_number}"),
        ("to: out\nname: '{control_number}%datetime_bts2000%'", "write {timestamp}-{control_number}"),
        ("to: 'C:\\out\\%MessageID%.edi'", "In the port's `name`, write"),
        ("to: sftp://me:hunter2@host/%DestinationParty%", "Write {partner}"),
        ("to: '%APPDATA%/out'", "write ${APPDATA}"),
        ("to: out/{date}", "Only {partner} is"),
        ("to: https://{partner}.example.com/in", "not in the host"),
        ("to: ftp://me@host/in\nca_file: ca.pem", "need ftps://"),
        ("to: sftp://me@host/in\nhost_key: yes", "host_key must be"),
        ("to: as2+https://host/as2", "needs `as2`"),
        ("to: as2+https://host/as2\nas2: {sender: A, receiver: B}", "signing needs `certificate`"),
        ('to: https://host\nheaders: {Authorization: "hunter2\\nX: y"}', "one line of ASCII"),
        ("to: https://host\ntimeout: 0s", "longer than 0s"),
        ("to: s3://bucket\ns3: {secret_key: hunter2}", "go together"),
    ],
)
def test_mistakes_are_named_without_secrets(text, complaint):
    with pytest.raises(ConfigError) as raised:
        load(text)
    assert complaint in str(raised.value)
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("to", [r"C:\edi\out", "C:/edi/out", r"\\server\share\out"])
def test_windows_paths_are_folders(to):
    assert load(f"to: '{to}'").transport == "a folder"


def test_escapes_and_braces_that_are_no_placeholders_are_left_alone():
    assert load("to: sftp://me:%time%25@host/caf%C3%A9%20%C3%A9").address.path == "/café é"
    assert load("to: out/{6B29FC40-CA47}/100%").destination == "out/{6B29FC40-CA47}/100%"


@pytest.mark.parametrize(
    ("to", "partner", "expected"),
    [
        ("out/{partner}/edi", "../a b", "out/_._a b/edi"),
        ("sftp://me@host/{partner}/in", "a#b c", "sftp://host/a%23b%20c/in"),
    ],
)
def test_a_partners_name_in_to_is_one_folder(to, partner, expected):
    assert load(f"to: {to}").for_partner(partner).destination == expected


def test_settings_print_without_secrets():
    port = load("to: https://me:hunter2@host:8443/in?token=hunter2\npassword: hunter2\nheaders: {X-Key: hunter2}")
    alarms = AlarmSettings(webhook="https://host/team@hunter2")
    assert port.destination == "https://host:8443/in"
    assert "hunter2" not in repr([port, port.address, alarms])
    assert inbox_settings({"from": "sftp://me:hunter2@host/acks"}).address.label == "sftp://host/acks"


def test_check_names_missing_files_and_extras(tmp_path, monkeypatch):
    (tmp_path / "id").write_text("not a key")
    assert [p.code for p in load("to: sftp://me@host/in\nkey_file: id").check(tmp_path)] == ["bad-key"]
    (file,) = load("to: sftp://me@host/in\nkey_file: gone").check(tmp_path)
    monkeypatch.setitem(sys.modules, "asyncssh", None)
    (extra,) = load("to: sftp://me@host/in").check(tmp_path)
    assert (extra.code, file.code) == ("missing-extra", "missing-file")
    assert "edibatch[sftp]" in extra.remedy


def test_importing_loads_no_transport_library():
    heavy = "{'asyncssh', 'httpx', 'boto3', 'cryptography', 'asn1crypto'}"
    script = (
        f"import sys, edibatch.outbound.delivery; sys.exit(str({heavy} & set(sys.modules)).replace('set()', '') or 0)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_partners_own_folder_is_shared_with_no_inbox_and_no_other_partner(local_shop):
    local_shop.settings["ports"]["out"]["to"] = "out/{partner}"
    local_shop.settings["inboxes"] = {"answers": {"from": "out/acme"}}
    for name, receiver in [("a/b", "ONE"), ("a_b", "TWO")]:
        local_shop.settings["partners"][name] = x12_partner(receiver)
    assert [each.code for each in local_shop.workspace.check().problems] == ["shared-folder"] * 2
