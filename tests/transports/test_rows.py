"""Received rows leave by every transport, as the same files that a folder gets."""

from contextlib import contextmanager
from dataclasses import dataclass
from uuid import uuid4

import boto3
import pytest
from support.as2_partner import As2Partner
from support.endpoints import S3_KEYS, endpoint, moto_s3
from support.file_servers import ftp_server, sftp_server
from support.outbox import files_in
from support.supplier import Supplier, order


@dataclass
class Destination:
    settings: dict
    files: object
    """Returns what has arrived, as a list of names with their bytes."""


@contextmanager
def on_server(server, **keys):
    with server as mailbox:
        yield Destination({"to": mailbox.url, **mailbox.login, **keys}, lambda: list(files_in(mailbox.folder).items()))


@pytest.fixture
def sftp(tmp_path):
    with on_server(sftp_server(tmp_path / "server")) as destination:
        yield destination


@pytest.fixture
def sftp_direct(tmp_path):
    with on_server(sftp_server(tmp_path / "server"), mode="direct") as destination:
        yield destination


@pytest.fixture
def ftps(tmp_path, identities):
    with on_server(ftp_server(tmp_path / "server", identities["partner"])) as destination:
        yield destination


@pytest.fixture(scope="module")
def s3_service():
    with moto_s3() as url:
        yield url


@pytest.fixture
def s3(s3_service):
    session = boto3.Session(S3_KEYS["access_key"], S3_KEYS["secret_key"], region_name=S3_KEYS["region"])
    bucket = session.resource("s3", endpoint_url=s3_service).create_bucket(Bucket=uuid4().hex)
    settings = {"to": f"s3://{bucket.name}", "s3": {"endpoint": s3_service, **S3_KEYS}}
    return Destination(settings, lambda: [(each.key, each.get()["Body"].read()) for each in bucket.objects.all()])


@pytest.fixture
def server():
    with endpoint() as server:
        yield server


@pytest.fixture
def http(server):
    return Destination({"to": server.url}, lambda: [(each.headers.get_filename(), each.body) for each in server.posts])


@pytest.fixture
def as2(server, identities, tmp_path):
    ours, theirs = identities["us"], identities["partner"]
    server.answer = partner = As2Partner(theirs, ours, tmp_path)
    files = {"certificate": ours.certificate, "private_key": ours.key, "partner_certificate": theirs.certificate}
    agreement = {"sender": "MYCO", "receiver": "ERP", "encrypt": "none", **{key: str(files[key]) for key in files}}

    def names():
        return [post.body.split(b'filename="')[1].split(b'"')[0].decode() for post in server.posts]

    settings = {"to": f"as2+{server.url}", "as2": agreement}
    return Destination(settings, lambda: list(zip(names(), partner.payloads, strict=True)))


@pytest.fixture
def supplier(tmp_path):
    (tmp_path / "workspace").mkdir()
    with Supplier(tmp_path / "workspace") as made:
        yield made


def add_port(supplier, destination, format="csv"):
    """Beside the folder port `erp`, which gets the same format."""
    supplier.erp["format"] = format
    supplier.settings["ports"]["remote"] = {**supplier.erp, **destination.settings}


@pytest.mark.parametrize(("format", "count"), [("csv", 4), ("jsonl", 2), ("biztalk-xml", 3)])
@pytest.mark.parametrize("transport", ["sftp", "sftp_direct", "ftps", "s3", "http", "as2"])
def test_each_file_arrives_once(request, supplier, transport, format, count):
    add_port(supplier, destination := request.getfixturevalue(transport), format)
    supplier.receive("P1", order("P2", 'PO1*1*2*EA*3.5**VP*A,"B"'))
    supplier.receive("P3")

    assert (supplier.run().attention, supplier.workspace.verify().problems) == ([], ())
    assert [each.state for each in supplier.workspace.documents()] == ["delivered"] * 3
    assert sorted(destination.files()) == sorted(files_in(supplier.root / "erp").items())
    assert len(destination.files()) == count


@pytest.mark.parametrize("transport", ["sftp", "sftp_direct", "s3"])
def test_resending_an_instance_that_is_still_there_holds_up_nothing(request, supplier, transport):
    add_port(supplier, destination := request.getfixturevalue(transport), "biztalk-xml")
    supplier.receive("P1")
    supplier.workspace.resend(keys="P1", rows=True)
    assert supplier.receive("P2").attention == []
    assert sorted(name for name, _ in destination.files()) == ["orders-1.xml", "orders-2.xml"]


def test_posts_have_the_formats_media_type_and_keys_of_their_own(supplier, server, http):
    add_port(supplier, http)
    supplier.receive("P1")
    assert [post.headers["Content-Type"] for post in server.posts] == ["text/csv; charset=utf-8"] * 2
    assert len({post.headers["Idempotency-Key"] for post in server.posts}) == 2


def test_a_parents_file_waits_behind_its_childrens_and_the_997_waits_for_neither(supplier, server, http):
    add_port(supplier, http)
    server.answer = lambda post: 503
    assert {each.code for each in supplier.receive("P1").attention} == {"http-status"}
    assert ([each.state for each in supplier.workspace.documents()], len(supplier.replies())) == (["received"], 1)
    assert {name for name, _ in http.files()} == {"lines-1.csv"}

    server.answer = lambda post: 200
    supplier.receive("P2")
    assert [name for name, _ in http.files()][-4:] == ["lines-1.csv", "orders-1.csv", "lines-2.csv", "orders-2.csv"]
    assert len({post.headers["Idempotency-Key"] for post in server.posts}) == 4


@pytest.mark.parametrize(("arrived", "copies"), [(True, 1), (False, 2)])
def test_rows_in_doubt_wait_until_they_are_settled(supplier, server, as2, arrived, copies):
    add_port(supplier, as2)
    server.answer.wrong_digest = True
    assert [each.code for each in supplier.receive("P1").attention] == ["receipt-digest"]
    server.answer.wrong_digest = False
    supplier.run()
    assert [name for name, _ in as2.files()] == ["lines-1.csv"]

    (doubted,) = (each for each in supplier.workspace.status().deliveries if each.state == "in_doubt")
    supplier.workspace.settle(doubted.delivery_id, arrived)
    assert supplier.run().attention == []
    assert [name for name, _ in as2.files()] == ["lines-1.csv"] * copies + ["orders-1.csv"]
