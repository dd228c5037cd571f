import pytest
import schemathesis
from hypothesis import settings
from support.serving import TOKEN, acknowledgment, bearer, served
from support.workspaces import Shop

from edibatch import Workspace
from edibatch.interfaces.web.access import Tokens
from edibatch.interfaces.web.app import create_app


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    with Shop(tmp_path_factory.mktemp("shop")) as shop:
        shop.add(1, 2)
        shop.flush()
        shop.submit(acknowledgment("A", "R"))
        shop.add(3)
        shop.add(4, qty="x")
        shop.run()
        with served(shop.workspace) as client:
            yield str(client.base_url)


schema = schemathesis.openapi.from_dict(create_app(Workspace(), Tokens(TOKEN)).openapi())


@schema.parametrize()
@settings(max_examples=8)
def test_no_request_fails_the_server_and_answers_are_as_described(case, url):
    checks = schemathesis.checks
    case.call_and_validate(
        base_url=url, headers=bearer(TOKEN), checks=[checks.not_a_server_error, checks.response_schema_conformance]
    )
