import pytest

from edibatch import ConfigError, Workspace
from edibatch.config.versions import versions


@pytest.mark.parametrize(
    ("change", "line", "said"),
    [
        (lambda shop: shop.batch.update(partner="acne"), "partner: acne", "Did you mean acme?"),
        (lambda shop: shop.batch.update(relase={}), "relase:", "Did you mean release?"),
        (lambda shop: shop.batch.update(release={"documents": 0}), "documents: 0", "greater than 0"),
        (lambda shop: shop.batch.update(release={"send_empty": True}), "release:", "needs a `schedule`"),
        (lambda shop: shop.batch.update(active={"from": "2027-02-01", "until": "2027-01-01"}), "active:", "after"),
        (lambda shop: shop.settings.update(timezone="America/Chicgo"), "timezone:", "Did you mean America/Chicago?"),
        (lambda shop: shop.settings["batches"].update(Orders={"partner": "acme"}), "Orders:", "both orders and Orders"),
        (lambda shop: shop.settings.update(inboxes={"erp": {"from": "./out"}}), "erp:", "same folder as port out"),
        (lambda shop: shop.settings.update(inboxes={"erp": {"from": str(shop.root / "out")}}), "erp:", "port out"),
        (lambda shop: shop.settings.update(inboxes={"erp": {"from": "."}}), "erp:", "the workspace's own files"),
        (
            lambda shop: shop.settings.update(sources={"orders": "in/orders.csv"}, inboxes={"erp": {"from": "in"}}),
            "erp:",
            "same folder as source orders",
        ),
        (lambda shop: shop.batch.update(release={"age": "999999w"}), "age:", "more than 100 years"),
        (lambda shop: shop.batch.update(active={"from": "0001-01-01"}), "from:", "too far from today"),
        (
            lambda shop: shop.settings.update(inboxes={"erp": {"from": "in", "then_release": "x"}}),
            "then_release",
            "no batch",
        ),
        (
            lambda shop: shop.settings.update(inboxes={"erp": {"from": "in", "source": "oders"}}),
            "source:",
            "Did you mean orders?",
        ),
        (lambda shop: (shop.add_partner("bolt"), shop.settings["ports"]["out"].pop("filter")), "out:", "has no filter"),
        (lambda shop: shop.acme.update(standard="ansi"), "acme:", 'x12, edifact, custom, not "ansi"'),
        (lambda shop: shop.acme.pop("standard"), "acme:", "needs `standard`"),
        (lambda shop: shop.acme.update(schema="absent"), "schema:", "no schema absent"),
        (lambda shop: shop.settings.update(store="mysql://x/y"), "store:", "not a ledger's URL"),
    ],
)
def test_a_mistake_is_named_with_its_line(local_shop, change, line, said):
    change(local_shop)
    [problem] = local_shop.workspace.check().problems
    file, number = problem.place.split(":")
    assert line in (local_shop.root / file).read_text().splitlines()[int(number) - 1]
    assert said in problem.describe()


def test_mistakes_in_the_configuration_and_in_maps_come_together(local_shop):
    local_shop.batch["filtre"] = "true"
    local_shop.map["kye"] = local_shop.map.pop("key")
    assert [each.place.split(":")[0] for each in local_shop.workspace.check().problems] == [
        "edibatch.yaml",
        "maps/order.yaml",
    ]


def test_a_folder_that_is_no_workspace(tmp_path):
    with pytest.raises(ConfigError, match="edibatch init"):
        Workspace(tmp_path).run()
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("name", ["maps/other.YAML", "maps/other.Yml", "schemas/acme/850.YAML", "p/a.yaml"])
def test_an_edit_is_noticed_in_every_file_that_is_read(local_shop, name):
    local_shop.write("edibatch.yaml", "include: p/*.yaml")
    path = local_shop.write(name, "")
    before = versions(local_shop.root)
    path.write_text("type: 850")
    assert versions(local_shop.root) != before
