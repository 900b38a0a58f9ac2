//! Numeric functions.

use std::f64::consts;
use std::hash::{BuildHasher, RandomState};

use super::arithmetic::NUMERIC;
use super::{Env, Function, gives, overflow};
use crate::datum::{Datum, View};
use crate::error::{Fault, Result};
use crate::types::Kinds as K;

macro_rules! real {
    ($name:literal, $meaning:expr) => {
        Function::new($name, &[K::NUMBER], gives(K::FLOAT), |args, _| {
            let meaning: fn(f64) -> f64 = $meaning;
            Ok(Datum::Float(meaning(args[0].float())))
        })
    };
}

pub(super) static FUNCTIONS: [Function; 24] = [
    Function::new("abs", &[K::NUMBER], NUMERIC, |args, _| match args[0] {
        View::Int(number) => number.checked_abs().map(Datum::Int).ok_or_else(overflow),
        other => Ok(Datum::Float(other.float().abs())),
    }),
    Function::new("sign", &[K::NUMBER], gives(K::INT), |args, _| {
        Ok(Datum::Int(args[0].float().partial_cmp(&0.0).map_or(0, |side| side as i64)))
    }),
    Function::new("round", &[K::NUMBER, K::INT], gives(K::FLOAT), round).arity(1, 2),
    Function::new("isNaN", &[K::NUMBER], gives(K::BOOL), |args, _| {
        Ok(Datum::Bool(args[0].float().is_nan()))
    }),
    Function::new("atan2", &[K::NUMBER; 2], gives(K::FLOAT), |args, _| {
        Ok(Datum::Float(args[0].float().atan2(args[1].float())))
    }),
    Function::new("e", &[], gives(K::FLOAT), |_, _| Ok(Datum::Float(consts::E))),
    Function::new("pi", &[], gives(K::FLOAT), |_, _| Ok(Datum::Float(consts::PI))),
    // Each `RandomState` has a key of its own, drawn at first from the operating system.
    Function::new("rand", &[], gives(K::FLOAT), |_, _| {
        Ok(Datum::Float((RandomState::new().hash_one(0) >> 11) as f64 / (1u64 << 53) as f64))
    }),
    real!("ceil", f64::ceil),
    real!("floor", f64::floor),
    real!("sqrt", f64::sqrt),
    real!("exp", f64::exp),
    real!("log", f64::ln),
    real!("log10", f64::log10),
    real!("sin", f64::sin),
    real!("cos", f64::cos),
    real!("tan", f64::tan),
    real!("cot", |angle| 1.0 / angle.tan()),
    real!("asin", f64::asin),
    real!("acos", f64::acos),
    real!("atan", f64::atan),
    real!("haversin", |angle| (1.0 - angle.cos()) / 2.0),
    real!("degrees", f64::to_degrees),
    real!("radians", f64::to_radians),
];

/// To a whole number a tie goes up; to a number of decimals it goes away from zero.
fn round(args: &[View], _: &Env) -> Result<Datum> {
    let number = args[0].float();
    let rounded = match args.get(1).map_or(0, |decimals| decimals.int()) {
        ..0 => {
            return Err(Fault::Value.error("`round()` cannot keep a negative number of decimals"));
        }
        0 if number - number.floor() == 0.5 => number.ceil(),
        0 => number.round(),
        // Shifting the decimal spelling is exact, where multiplying makes 1.005 into 100.49999.
        decimals => {
            let shift = |number: f64, by: i64| format!("{number}e{by}").parse::<f64>().ok();
            let whole = shift(number, decimals).map(f64::round);
            whole.and_then(|whole| shift(whole, -decimals)).unwrap_or(number)
        }
    };
    Ok(Datum::Float(rounded))
}
