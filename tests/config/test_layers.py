from datetime import timedelta

import pytest

from edibatch import ConfigError
from edibatch.config import Configuration

MAIN = """\
include: [partners/*.yaml]
defaults:
  partner:
    standard: x12
    sender: {qualifier: ZZ, id: MYCO}
  batch:
    release: {age: 1h, documents: 100}
  port:
    retry_max: 1m
"""
ACME = """\
partners:
  acme:
    receiver: {qualifier: ZZ, id: ACME}
batches:
  acme-orders:
    partner: acme
    release:
      documents: 5
ports:
  acme: {to: out/acme, filter: partner = 'acme'}
"""
BOLT = ACME.replace("acme", "bolt").replace("ACME", "BOLT")


@pytest.fixture
def load(tmp_path):
    def load(environment=None, **files):
        files = {"edibatch": MAIN, "partners/acme": ACME, "partners/bolt": BOLT, **files}
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / f"{name}.yaml").write_text(text)
        return Configuration.load(tmp_path, environment)

    return load


def mistakes(load, environment=None, **files):
    with pytest.raises(ConfigError) as caught:
        load(environment, **files)
    return [(each.place, each.code) for each in caught.value.problems]


def test_included_entries_get_the_defaults_key_by_key(load):
    settings = load().settings
    assert list(settings.partners) == ["acme", "bolt"]
    assert settings.partners["bolt"].sender.id == "MYCO"
    release = settings.batches["acme-orders"].release
    assert (release.documents, release.age) == (5, timedelta(hours=1))
    assert settings.ports["acme"].retry_max == timedelta(minutes=1)


def test_an_empty_value_switches_a_default_off(load):
    settings = load(**{"partners/acme": ACME.replace("documents: 5", "age:")}).settings
    assert settings.batches["acme-orders"].release.age is None
    assert settings.batches["bolt-orders"].release.age == timedelta(hours=1)


def test_a_default_is_left_out_where_it_has_no_meaning(load):
    main = MAIN.replace("x12\n", "x12\n    syntax: UNOA:2\n") + "    key_file: van.key\n"
    bolt = BOLT.replace("    receiver:", "    standard: edifact\n    receiver:").replace("out/bolt", "sftp://u@van/in")
    settings = load(edibatch=main, **{"partners/bolt": bolt}).settings
    assert settings.ports["bolt"].key_file == "van.key"
    assert [each.standard for each in settings.partners.values()] == ["x12", "edifact"]
    own = ACME.replace("{to: out", "{key_file: a, to: out")
    assert mistakes(load, **{"partners/acme": own}) == [("partners/acme.yaml:10", "bad-setting")]


def test_keys_that_start_with_x_hold_anchors(load):
    text = "x-slow: &slow {retry_after: 1h}\n" + ACME.replace("{to: out", "{<<: *slow, to: out")
    assert load(**{"partners/acme": text}).settings.ports["acme"].retry_after == timedelta(hours=1)


def test_a_file_that_two_patterns_match_is_read_once(load):
    main = MAIN.replace("[partners/*.yaml]", '[./partners/bolt.yaml, "**/*.yaml"]')
    assert list(load(edibatch=main).settings.partners) == ["bolt", "acme"]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"partners/bolt": BOLT.replace("documents: 5", "documents: few")}, ("partners/bolt.yaml:8", "bad-setting")),
        ({"partners/bolt": BOLT.replace("partner: bolt", "partner: blot")}, ("partners/bolt.yaml:6", "unknown-name")),
        ({"partners/bolt": BOLT.replace("  bolt: {to", "  acme: {to")}, ("partners/bolt.yaml:10", "repeated-key")),
        ({"partners/bolt": BOLT + "store: sqlite:///x"}, ("partners/bolt.yaml:11", "unknown-key")),
        ({"partners/bolt": BOLT + "inboxes: [a]"}, ("partners/bolt.yaml:11", "bad-setting")),
        ({"edibatch": MAIN + "ports:\n  acme: {to: x}"}, ("partners/acme.yaml:10", "repeated-key")),
        ({"edibatch": MAIN.replace("retry_max: 1m", "retry_max: soon")}, ("edibatch.yaml:9", "bad-setting")),
        ({"edibatch": MAIN.replace("  port:", "  ports:")}, ("edibatch.yaml:8", "unknown-key")),
        ({"edibatch": MAIN.replace("partners/*", "partner/*")}, ("edibatch.yaml:1", "unreadable")),
        ({"edibatch": MAIN.replace("*", "cord")}, ("edibatch.yaml:1", "unreadable")),
    ],
)
def test_a_mistake_is_reported_once_with_its_file_and_line(load, files, expected):
    assert mistakes(load, **files) == [expected]


PROD = "defaults:\n  port: {retry_max: 2m}\nports:\n  acme: {to: live/acme}\n  bolt:\n"


def test_an_environment_is_laid_over_the_rest(load):
    configuration = load("prod", **{"edibatch.prod": PROD})
    [port] = configuration.settings.ports.values()
    assert (port.to, port.filter, port.retry_max) == ("live/acme", "partner = 'acme'", timedelta(minutes=2))
    assert configuration.file.place("ports", "acme", "to") == "edibatch.prod.yaml:4"
    assert configuration.file.place("ports", "acme", "filter") == "partners/acme.yaml:10"


def test_a_variable_that_an_environment_replaces_need_not_be_set(load):
    files = {"edibatch.prod": PROD, "partners/acme": ACME.replace("out/acme", '"${NOT_SET_HERE}"')}
    assert load("prod", **files).settings.ports["acme"].to == "live/acme"
    assert mistakes(load, **files) == [("partners/acme.yaml:10", "missing-variable")]


def test_an_environment_needs_its_file(load):
    with pytest.raises(ConfigError, match="Did you mean prod"):
        load("prd", **{"edibatch.prod": PROD})


@pytest.mark.parametrize(
    ("test", "prod"),
    [
        ("", "  acme: {to: ./out/acme/}"),
        ("  acme: {to: a}", "  acme: {to: b/../a}"),
        ("  acme: {to: 'sftp://u:x@Host/in/'}", "  acme: {to: 'sftp://host:22/in', user: u}"),
        ("  acme: {to: a}", "  acme: {to: b}\ninboxes: {erp: {from: a}}"),
        ("  acme: {to: a}\nstore: postgres://t@localhost/l", "  acme: {to: b}\nstore: postgresql://p@127.0.0.1:5432/l"),
        ("  acme: {to: a}", "  acme: {to: b}\nstore: sqlite:///.edibatch/ledger.db"),
    ],
)
def test_an_environment_shares_nothing(load, test, prod):
    files = {"edibatch.test": f"ports:\n  bolt:\n{test}", "edibatch.prod": f"ports:\n  bolt:\n{prod}"}
    [(place, code)] = mistakes(load, "prod", **files)
    assert (place.partition(":")[0], code) == ("edibatch.prod.yaml", "shared-environment")


def test_environments_may_use_one_server_under_different_logins_and_schemas(load):
    text = "ports:\n  bolt:\n  acme: {to: 'sftp://NAME@host/in'}\nstore: postgresql:///l?options=-csearch_path%3DNAME"
    files = {f"edibatch.{name}": text.replace("NAME", name) for name in ("test", "prod")}
    assert load("prod", **files).store.endswith("prod")
