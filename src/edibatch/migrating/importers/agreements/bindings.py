"""Reads the bindings that BizTalk exports for an application."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from io import BytesIO
from typing import Any

from edibatch.core import xmlfile
from edibatch.core.problems import InputError
from edibatch.core.xmlfile import Node
from edibatch.migrating.importers.agreements.filters import PARTY_NAME, required_values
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


def _maps(port: Node) -> list[str]:
    """The files that a build leaves for the port's maps."""
    return [f"{each.get('FullName').rpartition('.')[2]}.btm.cs" for each in port.all("Transforms", "Transform")]


def _send_port(port: Node, file: str) -> SendPort:
    uncarried = []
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
        _maps(port),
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
        _maps(port),
        uncarried,
    )


def _read_parties(parties: Node, application: Application) -> None:
    partners = {_text(each, "Name"): each for each in parties.all("ArrayOfPartner", "Partner")}
    in_agreements: set[str] = set()
    for partnerships in parties.all("ArrayOfPartnership"):
        by_id = {each.get(key): each for each in partnerships.walk() for key in each.attributes if key.endswith(":Id")}
        for partnership in partnerships.all("Partnership"):
            names = {side: _text(partnership, f"Partner{side}") for side in "AB"}
            in_agreements.update(names.values())
            details = [Values(_plain(node, by_id)) for node in partnership.all("Agreements", "Agreement")]
            seen_from = {side: [_agreement(each, side, names, partners) for each in details] for side in "AB"}
            hosts = [side for side, name in names.items() if name in partners and _is_host(partners[name])]
            if len(hosts) != 1:
                # A new party is a host by default, so both often are. Then we are the one that sends something.
                hosts = [side for side in "AB" if any(_sends(each, application) for each in seen_from[side])]
            ours = hosts[0] if hosts else "A"
            if len(hosts) != 1:
                application.notes.append(
                    f"The bindings do not say which of {names['A']} and {names['B']} you are. {names[ours]} is taken"
                    " to be. If that is wrong, set biztalk.HostParty to True for you alone in the file, and import it."
                )
            application.agreements += seen_from[ours]
    application.notes += (
        f"Party {name} has no agreement, so it is no partner." for name in partners if name not in in_agreements
    )
    application.notes += map(_old_party, parties.all("Party"))


def _agreement(details: Values, ours: str, names: Mapping[str, str], partners: Mapping[str, Node]) -> Agreement:
    """As it is if we are side `ours` of the partnership. `names` has the party on side A and on side B."""
    theirs = "B" if ours == "A" else "A"
    sending, receiving = (details.part(f"OnewayAgreement{way}") for way in (f"{ours}to{theirs}", f"{theirs}to{ours}"))
    ports = [each.text("Name") for each in sending.each("SendPorts")]
    if not ports and (party := partners.get(names[theirs])):
        ports = [each.text for each in party.all("SendPortReferences", "SendPortReference", "Name")]
    protocol = details.text("Protocol").lower()
    return Agreement(details.text("Name"), names[theirs], protocol, details, sending, receiving, ports)


def _sends(agreement: Agreement, application: Application) -> bool:
    """Whether a send port or a batch is set up for its partner."""
    is_named = any(agreement.partner in required_values(port.filter, PARTY_NAME) for port in application.send_ports)
    return bool(is_named or agreement.send_ports or agreement.sending.each("BatchDescriptions"))


def _old_party(party: Node) -> str:
    aliases = [f"{each.get('Qualifier')} {each.get('Value')}" for each in party.all("Aliases", "PartyAlias")]
    ports = [each.get("Name") for each in party.all("SendPorts", "SendPortRef")]
    return (
        f"Party {party.get('Name')} is in the form of BizTalk 2009 or earlier, which is not imported. Write the partner"
        f" by hand. Its aliases are: {', '.join(aliases) or 'none'}. Its send ports are: {', '.join(ports) or 'none'}."
    )


def _is_host(partner: Node) -> bool:
    pairs = partner.all("CustomSettings", "KeyValuePairOfstringstring")
    return any(_text(pair, "key") == "biztalk.HostParty" and _text(pair, "value").lower() == "true" for pair in pairs)


def _plain(node: Node, by_id: Mapping[str, Node]) -> Any:
    """As JSON would hold it. A reference gives the values of what it refers to, but not what lies deeper."""
    for key, target in node.attributes.items():
        if key.endswith(":Ref") and target in by_id:
            return {child.name: child.text for child in by_id[target].children}
    # Each item in a list of overrides is named in the plural too, as X12EnvelopeOverrides.
    lists_overrides = node.name.endswith("Overrides") and all("Override" in child.name for child in node.children)
    if node.name in _LISTS or lists_overrides:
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
