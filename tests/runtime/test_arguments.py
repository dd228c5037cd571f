"""The Python API takes its arguments as people write them."""


def test_one_key_given_as_text_is_not_taken_for_its_characters(local_shop):
    local_shop.add(1, 2, 12)
    local_shop.flush()
    local_shop.workspace.resend(keys="12", renumber=True)
    assert [each.key for each in local_shop.workspace.documents() if each.edition > 1] == ["12"]


def test_keys_types_and_control_numbers_may_be_numbers(shop):
    shop.add(0, 1)
    shop.flush()
    assert [each.key for each in shop.workspace.documents(key=0, type=850, control_number=1)] == ["0"]


def test_an_empty_key_is_no_documents(local_shop):
    local_shop.add(1)
    local_shop.run()
    assert local_shop.workspace.documents(key="") == []
