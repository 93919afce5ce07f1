//! Reading XML.

use super::{CSharp, VisualBasic, assert_statements};

const XML: &str =
    "<?xml version='1.0'?><r xmlns:p='u'> <t n='a' k='1'>x &amp; <![CDATA[<y>]]></t><!--c--><t n='b'><c>2</c></t><p:t/></r>";

fn assert_cases(start: &str, cases: &[(&str, &str)]) {
    for (code, expected) in cases {
        assert_statements(CSharp, &[(&format!("File.WriteAllText(\"a.xml\", \"{XML}\"); {start} Write({code});"), expected)]);
    }
}

#[test]
fn xml_document_finds_nodes() {
    assert_cases(
        r#"var d = new XmlDocument(); d.Load("a.xml"); var r = d.DocumentElement;"#,
        &[
            (r#"d.ChildNodes.Count + " " + r.ChildNodes.Count + r.FirstChild.NextSibling.NodeType"#, "2 4Comment"),
            (r#"r["t"].InnerText + r["t"].Attributes["n"].Value + r.GetAttribute("no")"#, "x & <y>a"),
            (r#"string.Concat(d.SelectNodes("//t").Cast<XmlElement>().Select(t => t.GetAttribute("n")))"#, "ab"),
            (r#"d.SelectSingleNode("/r/t[@n='b']/c/text()").Value + r.SelectSingleNode("t[c = '2']/@n").Value"#, "2b"),
            (
                r#"r.SelectSingleNode("*[last()]").Name + r.SelectNodes("t[1]/..").Count + (r.SelectSingleNode("no") == null)"#,
                "p:t1True",
            ),
            (r#"object.ReferenceEquals(r.ParentNode, d)"#, "True"),
            (r#"d.SelectNodes("//t[contains(@n, 'a')]")"#, "!Unsupported"),
            (r#"d.SelectNodes("//p:t")"#, "!Unsupported"),
            (r#"r.InnerText = "x""#, "!Unsupported"),
        ],
    );
}

#[test]
fn x_document_finds_elements_and_casts_their_values() {
    assert_cases(
        r#"var d = XDocument.Load("a.xml"); var t = d.Root.Element("t");"#,
        &[
            (r#"string.Join(",", d.Descendants("t").Select(e => (string)e.Attribute("n") + (int?)e.Attribute("k")))"#, "a1,b"),
            (r#"(int)d.XPathSelectElement("//c") + 1"#, "3"),
            (r#"(t.Name == "t") + " " + d.Root.Element("{u}t").Name + t.Parent.Name.LocalName"#, "True {u}tr"),
            ("t", "!Unsupported"),
            (r#"XElement.Parse("<a><b></a>")"#, "!XmlException"),
            (r#"XElement.Parse("<a/><a/>")"#, "!XmlException"),
            (r#"XElement.Parse("<!DOCTYPE a><a/>")"#, "!Unsupported"),
        ],
    );
}

#[test]
fn vb_reads_xml() {
    let code = format!(
        "Dim d As New XmlDocument : d.LoadXml(\"{XML}\")
        For Each t As XmlNode In d.SelectNodes(\"/r/t\")\n Write(t.Attributes(\"n\").Value)\n Next
        Write(d.DocumentElement.ChildNodes(2).Item(\"c\").InnerText & CInt(XElement.Parse(\"<a>7</a>\")))"
    );
    assert_statements(VisualBasic, &[(&code, "ab27")]);
}
