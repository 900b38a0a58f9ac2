//! Dates and timestamps: building them, spelling them and taking them apart. All are in UTC.

use chrono::{DateTime, Datelike, NaiveDate, NaiveDateTime, NaiveTime, SecondsFormat, Timelike};

use super::{Env, Function, gives};
use crate::datum::{Datum, Map, View};
use crate::error::{Fault, Result, suggestion};
use crate::types::Kinds as K;

const SOURCES: &[K] = &[K::TEXT.or(K::MAP).or(K::TEMPORAL)];

pub(super) static FUNCTIONS: [Function; 2] = [
    Function::new("date", SOURCES, gives(K::DATE), date).arity(0, 1),
    Function::new("datetime", SOURCES, gives(K::TIMESTAMP), datetime).arity(0, 1),
];

/// Whether `name` belongs to the part of the language's temporal library that is left out.
pub(super) fn is_missing(name: &str) -> bool {
    let library =
        ["date", "datetime", "duration", "localdatetime", "localtime", "time", "timestamp"];
    name.split('.').next().is_some_and(|head| library.contains(&head))
}

fn date(args: &[View], _: &Env) -> Result<Datum> {
    let day = match source(args)? {
        View::Text(text) => read_day(text).ok_or_else(|| malformed(text, "2024-03-31"))?,
        View::Map(fields) => build(fields, 3)?.date(),
        other => moment(other)?.date(),
    };
    Ok(Datum::Date(day.to_epoch_days()))
}

fn datetime(args: &[View], _: &Env) -> Result<Datum> {
    let moment = match source(args)? {
        View::Text(text) => {
            read_moment(text).ok_or_else(|| malformed(text, "2024-03-31T12:00:00Z"))?
        }
        View::Map(fields) => build(fields, FIELDS.len())?,
        other => moment(other)?,
    };
    if moment.nanosecond() % 1000 != 0 {
        return Err(Fault::Unsupported.error("a time finer than a microsecond is not supported"));
    }
    Ok(Datum::Timestamp(moment.and_utc().timestamp_micros()))
}

fn source<'a>(args: &[View<'a>]) -> Result<View<'a>> {
    let message = "reading the clock is not supported; pass the time as a parameter";
    args.first().copied().ok_or_else(|| Fault::Unsupported.error(message))
}

fn malformed(text: &str, example: &str) -> crate::QueryError {
    Fault::Value.error(format!("`{text}` is not a real date in ISO 8601 form, such as {example}"))
}

/// Reads `2024-03-31`, `20240331`, `2024-W13-7`, `2024-091`, `2024-03` or `2024`.
fn read_day(text: &str) -> Option<NaiveDate> {
    let shape: String = text.chars().map(|c| if c.is_ascii_digit() { '0' } else { c }).collect();
    let (rest, format) = match shape.as_str() {
        "0000-00-00" => ("", "%Y-%m-%d"),
        "00000000" => ("", "%Y%m%d"),
        "0000-W00-0" => ("", "%G-W%V-%u"),
        "0000-000" => ("", "%Y-%j"),
        "0000-00" => ("-01", "%Y-%m-%d"),
        "0000" => ("-01-01", "%Y-%m-%d"),
        _ => return None,
    };
    NaiveDate::parse_from_str(&format!("{text}{rest}"), format).ok()
}

/// Reads a day, then perhaps a time of day, then perhaps an offset from UTC.
fn read_moment(text: &str) -> Option<NaiveDateTime> {
    let (day, time) = text.split_once(['T', ' ']).unwrap_or((text, "00:00"));
    let zone = if time.contains(['Z', '+', '-']) { "" } else { "Z" };
    let full = format!("{}T{time}{zone}", read_day(day)?);
    let read = |format| DateTime::parse_from_str(&full, format).ok();
    Some(read("%FT%T%.f%#z").or_else(|| read("%FT%R%#z"))?.naive_utc())
}

/// The date or timestamp that `text` spells in full, if any.
pub(crate) fn read(text: &str) -> Option<frostline_store::Value> {
    use frostline_store::Value;
    match text.len() {
        ..10 => None,
        10 => Some(Value::Date(read_day(text)?.to_epoch_days())),
        _ => {
            let moment = read_moment(text).filter(|moment| moment.nanosecond() % 1000 == 0)?;
            Some(Value::Timestamp(moment.and_utc().timestamp_micros()))
        }
    }
}

const FIELDS: [&str; 6] = ["year", "month", "day", "hour", "minute", "second"];

fn build(fields: &Map, allowed: usize) -> Result<NaiveDateTime> {
    let mut parts = [None, Some(1), Some(1), Some(0), Some(0), Some(0)];
    for (name, value) in fields.iter() {
        let Some(at) = FIELDS[..allowed].iter().position(|field| field == name) else {
            let known = FIELDS[..allowed].join(", ");
            return Err(
                Fault::Unsupported.error(format!("`{name}` is not supported, only {known}"))
            );
        };
        let Datum::Int(number) = value else {
            return Err(K::INT.wanted_by(format!("`{name}`"), value.view().kind()));
        };
        parts[at] = i32::try_from(*number).ok();
    }
    let part = |at: usize| u32::try_from(parts[at]?).ok();
    let built = || {
        let day = NaiveDate::from_ymd_opt(parts[0]?, part(1)?, part(2)?)?;
        day.and_hms_opt(part(3)?, part(4)?, part(5)?)
    };
    built().ok_or_else(|| Fault::Value.error("these fields make no real date"))
}

fn moment(value: View) -> Result<NaiveDateTime> {
    let moment = match value {
        View::Date(days) => {
            NaiveDate::from_epoch_days(days).map(|day| day.and_time(NaiveTime::MIN))
        }
        View::Timestamp(micros) => DateTime::from_timestamp_micros(micros).map(|at| at.naive_utc()),
        _ => None,
    };
    moment.ok_or_else(|| Fault::Value.error("this date is outside the calendar's range"))
}

pub(super) fn spell(value: View) -> Result<String> {
    Ok(match value {
        View::Date(_) => moment(value)?.date().to_string(),
        _ => moment(value)?.and_utc().to_rfc3339_opts(SecondsFormat::AutoSi, true),
    })
}

type Part = (&'static str, fn(NaiveDateTime) -> i64);

const DAY_PARTS: [Part; 8] = [
    ("year", |at| at.year().into()),
    ("quarter", |at| at.quarter().into()),
    ("month", |at| at.month().into()),
    ("week", |at| at.iso_week().week().into()),
    ("weekYear", |at| at.iso_week().year().into()),
    ("day", |at| at.day().into()),
    ("ordinalDay", |at| at.ordinal().into()),
    ("dayOfWeek", |at| at.weekday().number_from_monday().into()),
];

const TIME_PARTS: [Part; 8] = [
    ("hour", |at| at.hour().into()),
    ("minute", |at| at.minute().into()),
    ("second", |at| at.second().into()),
    ("millisecond", |at| (at.nanosecond() / 1_000_000).into()),
    ("microsecond", |at| (at.nanosecond() / 1000).into()),
    ("nanosecond", |at| at.nanosecond().into()),
    ("epochSeconds", |at| at.and_utc().timestamp()),
    ("epochMillis", |at| at.and_utc().timestamp_millis()),
];

pub(super) fn part(value: View, name: &str) -> Result<Datum> {
    let of_time = if matches!(value, View::Timestamp(_)) { &TIME_PARTS[..] } else { &[] };
    let parts = || DAY_PARTS.iter().chain(of_time);
    let Some((_, take)) = parts().find(|(part, _)| *part == name) else {
        let nearest = suggestion(name, parts().map(|(part, _)| *part));
        return Err(Fault::Value.error(format!("{} has no `{name}`{nearest}", value.kind())));
    };
    Ok(Datum::Int(take(moment(value)?)))
}
