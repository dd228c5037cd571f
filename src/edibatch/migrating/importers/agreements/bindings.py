"""Reads the bindings that BizTalk exports for an application."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

from edibatch.core import xmlfile
from edibatch.core.problems import InputError
from edibatch.core.xmlfile import Node
from edibatch.migrating.importers.agreements.model import (
    Agreement,
    Application,
    Filter,
    ReceiveLocation,
    SendPort,
    Statement,
    Values,
)
from edibatch.migrating.importers.model import unusable

_LISTS = ("BatchDescriptions", "SendPorts", "AgreementAliases", "Groups", "Statements")


def read_bindings(root: Node, file: str) -> Application:
    application = Application()
    application.send_ports += (_send_port(each, file) for each in root.all("SendPortCollection", "SendPort"))
    for port in root.all("ReceivePortCollection", "ReceivePort"):
        locations = port.all("ReceiveLocations", "ReceiveLocation")
        application.receive_locations += (_receive_location(each, port) for each in locations)
    for parties in root.all("PartyCollection"):
        _read_parties(parties, application)
    application.notes += _other_parts(root)
    return application


def _text(node: Node, *path: str) -> str:
    found = node.first(*path)
    return found.text.strip() if found else ""


def _name(node: Node, *path: str) -> str:
    found = node.first(*path)
    return found.get("Name") if found else ""


def _send_port(port: Node, file: str) -> SendPort:
    uncarried = [f"the outbound map {each.get('FullName')}" for each in port.all("Transforms", "Transform")]
    if _text(port, "PrimaryTransport", "ServiceWindowEnabled") == "true":
        uncarried.append("its service window (give the batch a `schedule`)")
    if _text(port, "SecondaryTransport", "Address"):
        uncarried.append("its backup transport")
    if _text(port, "SendPipelineData"):
        uncarried.append("the settings of its pipeline")
    return SendPort(
        port.get("Name"),
        _text(port, "PrimaryTransport", "Address"),
        _name(port, "PrimaryTransport", "TransportType"),
        _name(port, "TransmitPipeline"),
        _filter(port, file),
        uncarried,
    )


def _filter(port: Node, file: str) -> Filter:
    """It is XML within the XML, and may declare an encoding that it no longer has."""
    if not (text := re.sub(r"\A<\?xml[^>]*>", "", _text(port, "Filter"))):
        return []
    try:
        groups = xmlfile.parse(BytesIO(text.encode()), file).all("Group")
    except InputError as error:
        message = f"the filter of send port {port.get('Name')} is {error.problems[0].message}"
        raise unusable(message, f"{file}:{port.line}") from None
    return [
        [Statement(each.get("Property"), each.get("Operator"), each.get("Value")) for each in group.all("Statement")]
        for group in groups
    ]


def _receive_location(location: Node, port: Node) -> ReceiveLocation:
    uncarried = []
    if _text(location, "ReceiveLocationServiceWindowEnabled") == "true":
        uncarried.append("its service window")
    if "true" in (_text(location, f"ReceiveLocation{end}DateEnabled") for end in ("Start", "End")):
        uncarried.append("its start and end dates")
    if _text(location, "ReceivePipelineData"):
        uncarried.append("the settings of its pipeline")
    return ReceiveLocation(
        location.get("Name"),
        port.get("Name"),
        _text(location, "Address"),
        _name(location, "ReceiveLocationTransportType"),
        _name(location, "ReceivePipeline"),
        [each.get("FullName") for each in port.all("Transforms", "Transform")],
        uncarried,
    )


def _read_parties(parties: Node, application: Application) -> None:
    partners = {_text(each, "Name"): each for each in parties.all("ArrayOfPartner", "Partner")}
    in_agreements: set[str] = set()
    for partnerships in parties.all("ArrayOfPartnership"):
        by_id = {each.get(key): each for each in partnerships.walk() for key in each.attributes if key.endswith(":Id")}
        for partnership in partnerships.all("Partnership"):
            sides = {side: _text(partnership, f"Partner{side}") for side in "AB"}
            in_agreements.update(sides.values())
            hosts = [side for side, name in sides.items() if name in partners and _is_host(partners[name])]
            ours = hosts[0] if hosts else "A"
            theirs = "B" if ours == "A" else "A"
            if len(hosts) != 1:
                application.notes.append(
                    f"The bindings do not say which of {sides['A']} and {sides['B']} you are. {sides[ours]} is taken"
                    " to be: if that is wrong, swap the partner's `sender` and `receiver`."
                )
            party = partners.get(sides[theirs])
            party_ports = party.all("SendPortReferences", "SendPortReference", "Name") if party else []
            for node in partnership.all("Agreements", "Agreement"):
                details = Values(_plain(node, by_id))
                sending = details.part(f"OnewayAgreement{ours}to{theirs}")
                ports = [each.text("Name") for each in sending.each("SendPorts")]
                application.agreements.append(
                    Agreement(
                        details.text("Name"),
                        sides[theirs],
                        details.text("Protocol").lower(),
                        details,
                        sending,
                        details.part(f"OnewayAgreement{theirs}to{ours}"),
                        ports or [each.text for each in party_ports],
                    )
                )
    application.notes += (
        f"Party {name} has no agreement, so it is no partner." for name in partners if name not in in_agreements
    )
    for party in parties.all("Party"):
        aliases = [f"{each.get('Qualifier')} {each.get('Value')}" for each in party.all("Aliases", "PartyAlias")]
        application.notes.append(
            f"Party {party.get('Name')} is in the form of BizTalk 2009 or earlier, which is not imported."
            f" Write the partner by hand. Its aliases are: {', '.join(aliases) or 'none'}."
        )


def _is_host(partner: Node) -> bool:
    pairs = partner.all("CustomSettings", "KeyValuePairOfstringstring")
    return any(_text(pair, "key") == "biztalk.HostParty" and _text(pair, "value").lower() == "true" for pair in pairs)


def _plain(node: Node, by_id: Mapping[str, Node]) -> Any:
    """As JSON would hold it. A reference gives the values of what it refers to, but not what lies deeper."""
    for key, target in node.attributes.items():
        if key.endswith(":Ref") and target in by_id:
            return {child.name: child.text for child in by_id[target].children}
    if node.name in _LISTS or node.name.endswith("Overrides"):
        return [_plain(child, by_id) for child in node.children]
    return {child.name: _plain(child, by_id) for child in node.children} or node.text


def _other_parts(root: Node) -> Iterator[str]:
    for service in root.all("ModuleRefCollection", "ModuleRef", "Services", "Service"):
        if not service.get("Name").startswith("Microsoft.BizTalk.Edi."):
            yield f"Orchestration {service.get('Name')} has no equivalent. What it does must be done before the inbox."
    for group in root.all("DistributionListCollection", "DistributionList"):
        yield f"Send port group {group.get('Name')} is not imported. Put its filter on the batch of each of its ports."
    if root.all("EdiGlobalProperties", "FallbackData"):
        yield "The fallback settings are not imported: a document that no partner takes is suspended, not sent."
