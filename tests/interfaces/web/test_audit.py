import csv
import io

from support.serving import served


def test_who_did_what_to_which_documents_and_when(shop):
    shop.settings["timezone"] = "Asia/Tokyo"
    shop.add(*range(1, 13), qty="x")
    shop.add(20, 21)
    shop.flush()
    shop.workspace.acting_as("Billing").discard(range(1, 13))
    shop.wait(days=7)
    shop.workspace.acting_as("Shipping").resend(keys=20, renumber=True)
    shop.workspace.acting_as("Shipping").resend(1)
    with served(shop.workspace) as client:

        def found(query):
            return [each["action"] for each in client.get(f"/api/audit?{query}").json()["items"]]

        assert found("action=resend") == found("actor=shipping") == ["resend", "resend --renumber"]
        assert found("since=2027-01-06") == ["resend", "resend --renumber"]
        assert found("until=2027-01-05") == found("text=12") == found("text=9") == ["discard"]
        assert found("until=2027-01-04") == found("text=100%25") == []
        _, resend, discard = client.get("/api/audit").json()["items"]
        assert [(each["key"], each["partner"]) for each in resend["documents"]] == [("20", "acme")]
        assert len(discard["documents"]) == 10
        assert discard["detail"].startswith("12 documents: 1 for acme, 2 for acme") and "2 more" in discard["detail"]
        assert len(client.get(f"/api/documents?event_id={discard['id']}").json()["items"]) == 12

        page = client.get("/audit").text
        assert '">1 for acme</a>' in page and 'href="/interchanges?control_number=1&amp;partner=acme"' in page
        [row] = csv.DictReader(io.StringIO(client.get("/audit.csv?actor=Billing").content.decode("utf-8-sig")))
        assert (row["at"], row["action"]) == ("2027-01-05T00:30:00+09:00", "discard")
        assert row["documents"].startswith("1 for acme; 2 for acme")
