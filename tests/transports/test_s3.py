from uuid import uuid4

import boto3
import pytest
from support.databases import free_port
from support.endpoints import S3_KEYS, moto_s3
from support.outbox import codes, payload

from edibatch.outbound import delivery


@pytest.fixture(scope="module")
def service():
    with moto_s3() as url:
        yield url


@pytest.fixture
def bucket(service, outbox):
    session = boto3.Session(S3_KEYS["access_key"], S3_KEYS["secret_key"], region_name=S3_KEYS["region"])
    bucket = session.resource("s3", endpoint_url=service).create_bucket(Bucket=uuid4().hex)
    outbox.port(f"s3://{bucket.name}/edi/", s3={"endpoint": service, **S3_KEYS})
    return bucket


def objects(bucket):
    return {each.key: each.get()["Body"].read() for each in bucket.objects.all()}


def test_objects_arrive_and_one_that_is_there_is_never_replaced(outbox, bucket):
    bucket.put_object(Key="edi/2.edi", Body=b"theirs")
    outbox.seal(3)
    report = outbox.deliver()
    assert ([each.location for each in report.delivered], codes(report)) == (
        [f"s3://{bucket.name}/edi/1.edi"],
        ["name-taken"],
    )
    assert objects(bucket) == {"edi/1.edi": payload(1), "edi/2.edi": b"theirs"}


@pytest.mark.parametrize(
    ("taken", "stay", "state", "left"),
    [
        (False, False, "delivered", 1),
        (True, False, "in_doubt", 0),
        (False, True, "delivered", 1),
        (True, True, "delivered", 1),
    ],
)
def test_a_put_whose_answer_is_lost(outbox, bucket, service, monkeypatch, taken, stay, state, left):
    from botocore import exceptions, httpsession

    def lose_the_answer(session, request):
        send(session, request)
        raise exceptions.ConnectionClosedError(endpoint_url=request.url)

    send = httpsession.URLLib3Session.send
    outbox.port(f"s3://{bucket.name}", s3={"endpoint": service, "objects_stay": stay, **S3_KEYS})
    outbox.seal()
    with monkeypatch.context() as patch:
        patch.setattr(httpsession.URLLib3Session, "send", lose_the_answer)
        assert codes(outbox.deliver()) == ["unreachable"]
    if taken:
        bucket.Object("1.edi").delete()
    outbox.deliver()
    assert (outbox.states(), len(objects(bucket))) == ([state], left)


def test_sending_again_finds_the_same_bytes_there(outbox, bucket):
    outbox.seal()
    outbox.deliver()
    outbox.change(delivery.redeliver, 1, None)
    assert codes(outbox.deliver()) == []
    assert outbox.states() == ["delivered", "delivered"]


def test_refusals_leave_it_pending_and_show_no_keys(outbox, service):
    outbox.seal()
    for endpoint, complaint in [
        (service, "404 NoSuchBucket"),
        (f"http://127.0.0.1:{free_port()}", "EndpointConnection"),
    ]:
        outbox.port("s3://missing", s3={"endpoint": endpoint, **S3_KEYS})
        (problem,) = outbox.deliver().problems
        assert complaint in problem.message and outbox.states() == ["pending"]
        assert S3_KEYS["secret_key"] not in outbox.dump() and S3_KEYS["access_key"] not in outbox.dump()
