"""What the partner ACME sends back to MYCO."""

from itertools import count

from support.interchanges import isa

_NUMBERS = count(100)


def from_acme(type_, functional_id, body, version="004010", sender="ACME"):
    number = next(_NUMBERS)
    header = isa(number, sender, "MYCO").replace(">~", ":~")
    return (
        f"{header}GS*{functional_id}*{sender}*MYCO*20270104*1530*{number}*X*{version}~"
        f"ST*{type_}*0001~{body}SE*{body.count('~') + 2}*0001~GE*1*{number}~IEA*1*{number:09}~"
    )


def functional_acknowledgment(functional_id, group, documents=1, verdict="A"):
    accepted = documents if verdict == "A" else 0
    return from_acme("997", "FA", f"AK1*{functional_id}*{group}~AK9*{verdict}*{documents}*{documents}*{accepted}~")


def application_advice(body, **envelope):
    return from_acme("824", "AG", f"BGN*11*A1*20270104~{body}", **envelope)


def claim_acknowledgment(batch, status, levels=""):
    start = "BHT*0085*08*A1*20270104*1530*TH~HL*1**20*1~NM1*PR*2*PLAN*****PI*P1~TRN*1*1~HL*2*1*21*1~NM1*41*2*CLINIC~"
    return from_acme("277", "HN", f"{start}TRN*2*{batch}~STC*{status}~{levels}", "005010X214")


def aperak(body):
    number = next(_NUMBERS)
    segments = body.count("'") + 2
    return (
        f"UNB+UNOC:3+ACME:ZZ+MYCO:ZZ+270104:1530+{number}'UNH+1+APERAK:D:96A:UN'{body}UNT+{segments}+1'UNZ+1+{number}'"
    )
