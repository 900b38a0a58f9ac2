//! What the conformance scenarios leave out.

use frostline_query::{Fault, Options, Query, parse_parameter};
use frostline_store::Value;

use crate::support::{LIBRARY, failure, graph, prepare, rows, text};

#[test]
fn expressions() {
    for (expression, expected) in [
        ("[left('névé', 2), right('névé', 9), substring('névé', 1, 2)]", "[né, névé, év]"),
        ("[split('ab', ''), split('a,,b', ',')]", "[[a, b], [a, , b]]"),
        ("[trim(' a ') + replace('aXa', 'a', 'b'), 'n' + 1.5]", "[abXb, n1.5]"),
        ("['ice' =~ 'i.|c', 'ice' =~ '(?i)I.E', 1 =~ 'a']", "[false, true, null]"),
        (
            "[round(-2.5), round(2.5), round(1.005, 2), sign(-0.0), floor(-0.5)]",
            "[-2.0, 3.0, 1.01, 0, -1.0]",
        ),
        (
            "[toFloat('NAN'), toInteger(' 7.9'), toInteger('9007199254740993')]",
            "[null, 7, 9007199254740993]",
        ),
        ("[x IN [-4, 0] | [x<-3.5, x<-(1)]]", "[[true, true], [false, false]]"),
        ("9007199254740993 = 9007199254740992.0", "false"),
        ("[x IN [0, 2] | x <> 0 AND 4 / x = 2]", "[false, true]"),
        ("[x IN [0, 2] | CASE WHEN x = 0 THEN -1 ELSE 4 / x END]", "[-1, 2]"),
        (
            "[x IN [1, 3, null] | CASE x WHEN 1, 2 THEN 'low' WHEN null THEN 'no' END]",
            "[low, null, null]",
        ),
        ("[n IN [0, 3] | reduce(sum = 10, x IN range(1, n) | sum + x)]", "[10, 16]"),
        ("[m IN [{a: 1, b: 2}] | [m {.a, c: 3}, m {.*, a: 0}]]", "[[{a: 1, c: 3}, {a: 0, b: 2}]]"),
        (
            "[d IN [date('2021-01-03')] | [d.week, d.weekYear, d.dayOfWeek, d.quarter]]",
            "[[53, 2020, 7, 1]]",
        ),
        (
            "[t IN ['20240229', '2024-W09-4', '2024-060'] | date(t) = date({year: 2024, month: 2, day: 29})]",
            "[true, true, true]",
        ),
        ("toString(datetime('2024-03-31T12:00+0530'))", "2024-03-31T06:30:00Z"),
        ("toString(datetime('1969-12-31 23:59:59.000001'))", "1969-12-31T23:59:59.000001Z"),
        (
            "[datetime('2024-01-01') = datetime(date('2024')), date('2024') < datetime('2025')]",
            "[true, null]",
        ),
        ("COLLECT { MATCH (p:Person) RETURN p.name ORDER BY p.name DESC }", "[Bo, Ada]"),
    ] {
        assert_eq!(rows(&LIBRARY, &format!("RETURN {expression}")), [expected], "{expression}");
    }
}

#[test]
fn queries() {
    for (query, expected) in [
        (
            "UNWIND [2, 4, 4.0, null, 6] AS x RETURN stDevP(x) ^ 2 < 2.01, count(DISTINCT x)",
            "true | 3",
        ),
        ("UNWIND [9223372036854775807, 9223372036854775807] AS x RETURN avg(x) > 0", "true"),
        (
            "MATCH (:Person {name: 'Bo'})-->{2,}(p:!Person) RETURN count(*), family(min(p))",
            "3 | items",
        ),
        ("MATCH shortestPath(({name: 'Bo'})-[r]->()) RETURN r.share", "0.5"),
        (
            "MATCH (p:Paper) WITH p ORDER BY p.title DESC OPTIONAL MATCH (p)<-[:WROTE]-(w {name: 'Bo'}) RETURN collect([p.title, w.name])",
            "[[Snow, null], [Rime, Bo], [Ice, null], [Firn, null]]",
        ),
        (
            "MATCH (p:Person) WHERE EXISTS { MATCH (p)-->(q) WITH count(q) AS n WHERE n > 1 AND p.name <> '' RETURN n } RETURN p.name",
            "Ada",
        ),
        (
            "MATCH (p:Person) RETURN sum(COUNT { MATCH (p)-->(q) RETURN q UNION MATCH (q {title: 'Ice'}) RETURN q })",
            "4",
        ),
        (
            "UNWIND range(1, 2000) AS x WITH rand() AS r WHERE 0 <= r < 1 RETURN count(DISTINCT r)",
            "2000",
        ),
        ("MATCH (a), (b), (c) WHERE rand() < 0.5 WITH a, count(*) AS n RETURN max(n) < 36", "true"),
    ] {
        assert_eq!(rows(&LIBRARY, query), [expected], "{query}");
    }
}

#[test]
fn mistakes_have_their_kind_and_their_place() {
    for (query, fault, marked) in [
        ("MATCH (n) SET n.a = 1", Fault::Unsupported, "SET n.a = 1"),
        ("CALL db.labels()", Fault::Unsupported, "CALL db.labels()"),
        ("RETURN duration('P1D')", Fault::Unsupported, "duration('P1D')"),
        ("MATCH (n) CALL { RETURN 1 AS a } RETURN a", Fault::Unsupported, "{"),
        ("explain RETURN 1", Fault::Unsupported, "explain"),
        ("MATCH (n) FOREACH (x IN [1] | SET n.a = x)", Fault::Unsupported, "FOREACH"),
        ("\u{feff}RETURN 1<-1, ‘a’", Fault::Syntax, "‘"),
        ("RETURN date()", Fault::Unsupported, "date()"),
        ("MATCH ((a)-->(b)){2} RETURN 1", Fault::Unsupported, "((a)-->(b)){2}"),
        ("MATCH (n)", Fault::Syntax, "MATCH (n)"),
        ("RETURN 1 + (9223372036854775807 + 1)", Fault::Value, "(9223372036854775807 + 1)"),
        ("MATCH (p:Paper) RETURN 1 / (p.year - 2019)", Fault::Value, "1 / (p.year - 2019)"),
        ("MATCH (p:Paper) RETURN sum(p.title)", Fault::Type, "sum(p.title)"),
        ("RETURN date('2023-02-29')", Fault::Value, "date('2023-02-29')"),
        ("RETURN 'a' =~ 'a)(b'", Fault::Value, "'a' =~ 'a)(b'"),
        ("RETURN COUNT{(a:A)} + COUNT { p = (b:A) } + oops", Fault::UnknownVariable, "oops"),
        ("RETURN 'é', $who", Fault::MissingParameter, "$who"),
    ] {
        let error = failure(&LIBRARY, query, &Options::default());
        let frostline_query::QueryError::Invalid(diagnostic) = &error else { panic!("{error}") };
        assert_eq!((error.fault(), &query[diagnostic.span().unwrap()]), (Some(fault), marked));
    }
}

#[test]
fn labels_are_read_wherever_a_pattern_or_a_test_can_stand() {
    for count in [
        "COUNT { (w)-->(p:Paper) }",
        "COUNT { q = (w:Person)-[:WROTE|CITES]->(:Paper) WHERE w:Person }",
        "size([(w:Person)-[:WROTE]->(p:Paper) WHERE p:Paper | p.title])",
        "size([p IN [(w)-->(q) | q] WHERE p:Paper | p])",
        "CASE WHEN EXISTS { (w)-->(:Paper {year: 2015}), (w)-->(q:Paper) } THEN 2 END",
        "CASE WHEN exists((w)-->(:Paper)) AND NOT (w)-->(:Person) THEN 2 END",
    ] {
        let query = format!("MATCH (w {{name: 'Ada'}}) RETURN {count}");
        assert_eq!(rows(&LIBRARY, &query), ["2"], "{count}");
        assert!(prepare(&LIBRARY, &query).columns().eq([count]));
    }
}

#[test]
fn unknown_names_warn_once_with_the_nearest() {
    let query = "MATCH (p:paper)-[r:CITE]->(:paper) WHERE r.shar > 0 RETURN p.titel, p.colour";
    let prepared = prepare(&LIBRARY, query);
    let warnings: Vec<_> = prepared.warnings().iter().map(|warning| warning.message()).collect();
    assert_eq!(
        warnings,
        [
            "no entry has the label `paper`; did you mean `Paper`?",
            "no link has the type `CITE`; did you mean `CITES`?",
            "no link has the property `shar`; did you mean `share`?",
            "no entry has the property `titel`; did you mean `title`?",
            "no entry has the property `colour`",
        ]
    );
}

#[test]
fn a_filter_matches_whatever_its_value_spells_and_is_never_a_query() {
    let injected = "' OR true //";
    let values = [
        text("7"),
        Value::Int(7),
        Value::Float(7.0),
        text("007"),
        Value::Bool(true),
        text("true"),
        Value::Date(1),
        Value::Timestamp(86_400_000_000),
        text("NAN"),
        Value::Float(f64::NAN),
        text(injected),
    ];
    let graph = graph(&values.map(|value| ("A `b", vec![("c.d", value)])), &[], 1);
    let found = |value| -> Vec<u64> {
        let selection =
            Query::filter("A `b", "c.d", value).select(&graph, &Options::default()).unwrap();
        selection.entries.iter().filter_map(|node| graph.id_number(*node)).collect()
    };
    assert_eq!(found("7"), [1, 2, 3]);
    assert_eq!(found("007"), [2, 3, 4]);
    assert_eq!(found("true"), [5, 6]);
    assert_eq!(found("1970-01-02"), [7]);
    assert_eq!(found("1970-01-02T01:00:00+01:00"), [8]);
    assert_eq!(found("NAN"), [9]);
    assert_eq!(found(injected), [11]);
}

#[test]
fn a_selection_has_everything_inside_paths_lists_and_maps() {
    let query =
        "MATCH p = ({title: 'Snow'})-->(), (:Person {name: 'Bo'})-[r]->(), (a {title: 'Ice'})
                 UNWIND [1, 2] AS twice RETURN {deep: [[a]]}, p, [r], twice";
    let selection = Query::parse(query).unwrap().select(&LIBRARY, &Options::default()).unwrap();
    let entries: Vec<_> =
        selection.entries.iter().filter_map(|node| LIBRARY.id_number(*node)).collect();
    let links: Vec<_> =
        selection.links.iter().map(|link| LIBRARY.link_type_name(link.link_type)).collect();
    assert_eq!((entries, links), (vec![1, 3, 4], vec!["CITES", "WROTE"]));
}

#[test]
fn a_parameter_is_json_or_text_and_is_never_rounded() {
    assert_eq!(
        parse_parameter(r#"[1, 2.5, "a", null]"#),
        Value::List(vec![Value::Int(1), Value::Float(2.5), text("a"), Value::Null])
    );
    for plain in
        ["", "10.1000/182", "12345678901234567890123", "1e999", "[1,", "NaN", &"[".repeat(9000)]
    {
        assert_eq!(parse_parameter(plain), text(plain));
    }
}
