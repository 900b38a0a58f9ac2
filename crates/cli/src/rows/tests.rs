use std::collections::HashMap;
use std::sync::Arc;

use arrow_array::types::{Int32Type, Int64Type};
use arrow_array::*;
use arrow_schema::{DataType, Field};

use super::*;

fn bytes(format: Format, batch: &RecordBatch) -> Vec<u8> {
    let mut out = Vec::new();
    let mut printer = Printer::new(&mut out, format, batch.schema_ref(), false).unwrap();
    printer.write(batch).unwrap();
    printer.finish().unwrap();
    out
}

fn print(format: Format, batch: &RecordBatch) -> String {
    String::from_utf8(bytes(format, batch)).unwrap()
}

fn one(array: impl Array + 'static) -> RecordBatch {
    RecordBatch::try_from_iter([("v", Arc::new(array) as ArrayRef)]).unwrap()
}

fn mixed() -> RecordBatch {
    let lists = [Some(vec![Some(1), None]), None];
    let dates: ArrayRef = Arc::new(Date32Array::from(vec![0, -1]));
    let columns: [(&str, ArrayRef); 6] = [
        ("text", Arc::new(StringArray::from(vec!["a,\"b\"\n\x1b", "日本"]))),
        ("x", Arc::new(Float64Array::from(vec![-1.0, f64::NEG_INFINITY]))),
        ("at", Arc::new(TimestampMicrosecondArray::from(vec![Some(1), None]))),
        ("list", Arc::new(ListArray::from_iter_primitive::<Int64Type, _, _>(lists))),
        ("map", Arc::new(StructArray::try_from(vec![("on", dates)]).unwrap())),
        ("tag", Arc::new(DictionaryArray::<Int32Type>::from_iter([Some(""), None]))),
    ];
    RecordBatch::try_from_iter(columns).unwrap()
}

#[test]
fn each_format_prints_each_type() {
    assert_eq!(
        print(Format::Jsonl, &mixed()),
        r#"{"text":"a,\"b\"\n\u001b","x":-1.0,"at":"1970-01-01T00:00:00.000001Z","list":[1,null],"map":{"on":"1970-01-01"},"tag":""}
{"text":"日本","x":"-Infinity","at":null,"list":null,"map":{"on":"1969-12-31"},"tag":null}
"#
    );
    assert_eq!(
        print(Format::Csv, &mixed()),
        "text,x,at,list,map,tag\n\
         \"a,\"\"b\"\"\n\x1b\",-1.0,1970-01-01T00:00:00.000001Z,\"[1,null]\",\"{\"\"on\"\":\"\"1970-01-01\"\"}\",\"\"\n\
         日本,-Infinity,,,\"{\"\"on\"\":\"\"1969-12-31\"\"}\",\n"
    );
    assert_eq!(
        print(Format::Table, &mixed()),
        r#"text                   x  at                           list      map                  tag
-------------  ---------  ---------------------------  --------  -------------------  ---
a,"b"\n\u{1b}       -1.0  1970-01-01T00:00:00.000001Z  [1,null]  {"on":"1970-01-01"}
日本           -Infinity                                         {"on":"1969-12-31"}
"#
    );
    let stream = bytes(Format::Arrow, &mixed());
    let mut reader = arrow_ipc::reader::StreamReader::try_new(&stream[..], None).unwrap();
    assert_eq!(reader.next().unwrap().unwrap(), mixed());
}

#[test]
fn no_rows_still_give_a_header() {
    let empty = one(StringArray::new_null(0));
    assert_eq!(print(Format::Table, &empty), "v\n-\n");
    assert_eq!(print(Format::Csv, &empty), "v\n");
    assert_eq!(print(Format::Jsonl, &empty), "");
}

#[test]
fn a_formula_stays_text_and_a_number_stays_a_number() {
    let cells = StringArray::from(vec!["=1+1", " @x", "-2+3", "-2.5", "-", "a=b"]);
    assert_eq!(print(Format::Csv, &one(cells)), "v\n'=1+1\n' @x\n'-2+3\n-2.5\n-\na=b\n");
}

#[test]
fn json_columns_are_embedded() {
    let name = HashMap::from([("ARROW:extension:name".to_owned(), "arrow.json".to_owned())]);
    let schema = Schema::new(vec![Field::new("v", DataType::Utf8, true).with_metadata(name)]);
    let cells = StringArray::from(vec!["[1,\n2]", r#""=a\\b""#, "null"]);
    let batch = RecordBatch::try_new(Arc::new(schema), vec![Arc::new(cells)]).unwrap();
    assert_eq!(print(Format::Jsonl, &batch), "{\"v\":[1, 2]}\n{\"v\":\"=a\\\\b\"}\n{\"v\":null}\n");
    assert_eq!(print(Format::Csv, &batch), "v\n\"[1, 2]\"\n'=a\\b\n\"\"\n");
}

#[test]
fn a_long_table_is_written_before_it_ends() {
    let (batch, mut out) = (one(Int64Array::from_iter_values(0..20_000)), Vec::new());
    Printer::new(&mut out, Format::Table, batch.schema_ref(), false)
        .unwrap()
        .write(&batch)
        .unwrap();
    assert!(out.starts_with(b"  v\n---\n  0\n") && out.ends_with(b"\n19999\n"));
}
