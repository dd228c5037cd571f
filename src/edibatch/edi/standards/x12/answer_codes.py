"""What the commonest codes of the 824 and the 277CA mean."""

APPLICATION_ERRORS = {
    "3": "a quantity is wrong",
    "4": "the date of shipment is wrong",
    "5": "the ship-to party is wrong",
    "6": "they already have it",
    "7": "data is missing",
    "8": "a value is out of range",
    "9": "a date is wrong",
    "10": "a total does not balance",
    "11": "it does not match their records",
    "12": "some values do not go together",
    "848": "some data is wrong",
}
"""TED01, without its leading zeros."""
DUPLICATE = "6"

CLAIM_CATEGORIES = {
    "A0": "it was passed on",
    "A1": "it was received",
    "A2": "it was accepted for adjudication",
    "A3": "it was returned as unprocessable",
    "A4": "it was not found",
    "A5": "it was split",
    "A6": "it was rejected for missing information",
    "A7": "it was rejected for invalid information",
    "A8": "it was rejected for values that do not go together",
}
ACCEPTING_CATEGORIES = ("A0", "A1", "A2", "A5")
REJECTING_CATEGORIES = ("A3", "A6", "A7", "A8")

CLAIM_STATUSES = {
    "21": "information is missing or invalid",
    "24": "not approved to submit electronically",
    "26": "not found",
    "33": "the subscriber and the subscriber's id were not found",
    "78": "it is a duplicate",
    "88": "not eligible on the dates of service",
    "97": "the patient's eligibility was not found",
    "116": "it was sent to the wrong payer",
    "126": "the address",
    "128": "the tax id",
    "145": "the taxonomy code",
    "153": "the id number",
    "158": "the date of birth",
    "164": "the member number",
    "178": "the charges",
    "187": "the dates of service",
    "249": "the place of service",
    "254": "the principal diagnosis",
    "255": "a diagnosis code",
    "400": "the claim does not balance",
    "453": "a procedure's modifier",
    "454": "the procedure code",
    "500": "the postal code",
    "562": "the National Provider Identifier",
}
DUPLICATE_CLAIM = "78"

ENTITIES = {
    "40": "receiver",
    "41": "submitter",
    "77": "facility",
    "82": "rendering provider",
    "85": "billing provider",
    "DN": "referring provider",
    "IL": "subscriber",
    "PR": "payer",
    "QC": "patient",
}
