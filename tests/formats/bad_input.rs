//! A wrong file is refused, with its place and what was expected.

use lightroute::{
    formats::{MAX_FILE_BYTES, load_topology},
    network::{MAX_LIGHTPATHS, MAX_NODES},
};

use super::*;

#[test]
fn an_error_names_the_line_and_the_cause() {
    let cases: &[(&str, &[&str])] = &[
        ("\n# nothing\n", &["empty"]),
        ("a b\nc\n", &["file, line 2", "two node names"]),
        ("a b 1\r\nb c -4\r\n", &["line 2", "negative"]),
        ("a b 1\nb c inf\n", &["line 2", "not a number"]),
        ("3\n3\n1 2\n2 3\n", &["line 2", "announces 3 links, but lists 2"]),
        ("graph [\n node [ id 1 ]\n node [ id 1 ]\n]", &["line 3", "used twice"]),
        ("graph [\n node [ id 1 ]\n edge [ source 1 target 2 ]\n]", &["line 3", "target", "\"2\""]),
        ("graph [\n node [ id 1 ]\n edge [ source 1", &["line 3", "expected ]"]),
        ("graph [\n node [ id 1 label \"x ]\n]", &["line 2", "closing quote"]),
        ("{\"nodes\": [],\n\"links\": [}", &["line 2", "not valid JSON"]),
        ("{\"nodes\": [{\"id\": 1}], \"links\": [\n{\"source\": 1}]}", &["line 2", "no target"]),
        ("{\"links\": [], \"nodes\": [\r\n{\"id\": \"Köln\", \"x\": NaN}]}", &["line 2", "at \"NaN}]}\""]),
        ("{\"name\": \"package\"}", &["no topology"]),
        ("<graphml><graph>\n<node id='a'>\n</graph></graphml>", &["line 3", "not valid XML"]),
        ("<html/>", &["graphml"]),
        ("source,target,length\n\na,b,1\nb,c,far\n", &["line 4", "\"length\"", "\"far\""]),
        ("source,target,length\na,b,\"1,050\"\n", &["line 2", "1.05 or 1050"]),
        ("source,target,note\na,b,\"open\nb,c,\n", &["line 2", "never closed"]),
        ("NODES (\n a\n b\n)\nLINKS (\n L ( a b ) 0 0 0 0 ( )\n", &["line 5", "never ends"]),
        ("version = 2\nfuture = 1\n", &["line 1", "newer"]),
        ("[[lightpath]]\na = 'x'\nb = 'y'\nlenght_km = 1\n", &["line 4", "lenght_km", "length_km"]),
        ("[[lightpath]]\na = 'x'\nb = 'y'\nkind = 'odu9'\n", &["line 4", "odu9"]),
        (
            "[[node]]\nname = 'Paris'\n[[lightpath]]\na = 'Paris'\nb = 'Pari'\n",
            &["line 4", "did you mean \"Paris\""],
        ),
    ];
    for (text, parts) in cases {
        assert_mentions(&refusal(text), parts);
    }
}

#[test]
fn what_is_no_topology_file_is_named_as_such() {
    let options = ImportOptions::default();
    let parse = |name, bytes: &[u8]| parse_topology(name, bytes, &options).unwrap_err().to_string();
    assert_mentions(&parse("x.txt", b"a b\nK\xf6ln c\n"), &["line 2", "UTF-8"]);
    assert_mentions(&parse("x.json", b"Not Found"), &["not valid JSON"]);
    assert_mentions(&load_topology("nsfnt", &options).unwrap_err().to_string(), &["no such file", "nsfnet"]);
    let layered = ImportOptions { layer: Some("otn".into()), ..options };
    assert_mentions(&load_topology("nsfnet", &layered).unwrap_err().to_string(), &["no layers"]);
}

#[test]
fn deep_nesting_and_entities_are_refused() {
    let deep = 200_000;
    let files = [
        format!("{{\"nodes\": {}", "[".repeat(deep)),
        format!("graph [ {}", "a [ ".repeat(deep)),
        format!("<graphml>{}{}</graphml>", "<a>".repeat(deep), "</a>".repeat(deep)),
    ];
    for text in files {
        assert_mentions(&refusal(&text), &["nesting", "64"]);
    }
    assert_mentions(&refusal(&format!("version = 1\nnode = {}", "[".repeat(deep))), &["line 2"]);
    assert_mentions(&refusal(&format!("version = 1\n{}a = 1", "a.".repeat(deep))), &["recursion"]);
    assert_mentions(
        &refusal("<!DOCTYPE g [<!ENTITY a 'aa'><!ENTITY b '&a;&a;'>]><graphml>&b;</graphml>"),
        &["DOCTYPE"],
    );
}

#[test]
fn the_limits_on_size_are_exact() {
    assert_mentions(&refusal(&format!("{}\n1 2\n", MAX_NODES + 1)), &["more nodes", "100000"]);
    assert_eq!(import(&format!("{MAX_NODES}\n1 2\n")).topology.node_count(), MAX_NODES);
    assert_mentions(&refusal(&"x y\n".repeat(MAX_LIGHTPATHS + 1)), &["line 500001", "more lightpaths"]);

    let file = tempfile::NamedTempFile::new().unwrap();
    file.as_file().set_len(MAX_FILE_BYTES as u64 + 1).unwrap();
    let error = load_topology(file.path().to_str().unwrap(), &ImportOptions::default()).unwrap_err();
    assert_mentions(&error.to_string(), &["128 MiB"]);
}
