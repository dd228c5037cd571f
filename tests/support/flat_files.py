"""Writes BizTalk flat-file schemas."""


def _attributes(values):
    return "".join(f' {key}="{value}"' for key, value in values.items())


def _annotation(name, info):
    return f"<xs:annotation><xs:appinfo><b:{name}{_attributes(info)}/></xs:appinfo></xs:annotation>"


def field(name, *, least=1, most=1, type="string", **info):
    use = {"name": name, "type": f"xs:{type}", "minOccurs": least, "maxOccurs": most}
    return f"<xs:element{_attributes(use)}>{_annotation('fieldInfo', info)}</xs:element>"


def attribute(name, **info):
    return f'<xs:attribute name="{name}" type="xs:string">{_annotation("fieldInfo", info)}</xs:attribute>'


def record(name, *children, least=1, most=1, attributes="", **info):
    content = f"<xs:complexType><xs:sequence>{''.join(children)}</xs:sequence>{attributes}</xs:complexType>"
    use = {"name": name, "minOccurs": least, "maxOccurs": most}
    return f"<xs:element{_attributes(use)}>\n{_annotation('recordInfo', info)}{content}</xs:element>"


def delimited(name, delimiter, *children, order="infix", **options):
    info = {"child_delimiter_type": "hex", "child_delimiter": " ".join(hex(ord(each)) for each in delimiter)}
    return record(name, *children, structure="delimited", child_order=order, **info, **options)


def positional(name, *children, **options):
    return record(name, *children, structure="positional", **options)


def schema(root, **info):
    annotation = _annotation("schemaInfo", {"standard": "Flat File", **info})
    return (
        '<xs:schema xmlns:xs="http://www.w3.org/2001/XMLSchema" xmlns:b="http://schemas.microsoft.com/BizTalk/2003"'
        f' targetNamespace="urn:shop">{annotation}\n{root}</xs:schema>'
    )


ORDERS_XSD = schema(
    delimited(
        "Orders",
        "\r\n",
        delimited(
            "Order",
            "\r\n",
            delimited("Head", ",", field("Po"), field("Date"), field("Name"), tag_name="H", order="prefix"),
            positional(
                "Line",
                field("Sku", pos_offset=1, pos_length=10),
                field("Qty", pos_length=4, justification="right", pad_char_type="char", pad_char="0"),
                field("Price", pos_length=6, justification="right"),
                tag_name="L",
                most="unbounded",
            ),
            most="unbounded",
        ),
        order="postfix",
    )
)
ORDERS_TEXT = (
    "H,PO-1,20270104,Åsa\r\nLWIDGET    0012  1.10\r\nLGADGET    0003  2.20\r\n"
    "H,PO-2,20270105,Bo\r\nLSPROCKET  0150  0.35\r\n"
)
