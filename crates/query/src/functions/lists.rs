//! List functions.

use super::{Env, Function, LIKE_FIRST, Returns, count, gives, gives_list};
use crate::datum::{DATUM_BYTES, Datum, View};
use crate::error::{Fault, Result};
use crate::types::Kinds as K;

const SEQUENCE: &[K] = &[K::LIST.or(K::TEXT)];
const ITEM: Returns = Returns::Derived(|args| args[0].item());

pub(super) static FUNCTIONS: [Function; 7] = [
    Function::new("size", SEQUENCE, gives(K::INT), |args, _| match args[0] {
        View::Text(text) => count(text.chars().count()),
        list => count(list.items().len()),
    }),
    Function::new("isEmpty", &[K::LIST.or(K::TEXT).or(K::MAP)], gives(K::BOOL), |args, _| {
        Ok(Datum::Bool(match args[0] {
            View::Text(text) => text.is_empty(),
            View::Map(fields) => fields.is_empty(),
            list => list.items().is_empty(),
        }))
    }),
    Function::new("reverse", SEQUENCE, LIKE_FIRST, |args, env| match args[0] {
        View::Text(text) => Datum::text(&text.chars().rev().collect::<String>(), &env.pool),
        list => Datum::list(list.items().iter().rev().cloned().collect(), &env.pool),
    }),
    Function::new("head", &[K::LIST], ITEM, |args, _| {
        Ok(args[0].items().first().cloned().unwrap_or_default())
    }),
    Function::new("last", &[K::LIST], ITEM, |args, _| {
        Ok(args[0].items().last().cloned().unwrap_or_default())
    }),
    Function::new("tail", &[K::LIST], LIKE_FIRST, |args, env| {
        Datum::list(args[0].items().iter().skip(1).cloned().collect(), &env.pool)
    }),
    Function::new("range", &[K::INT; 3], gives_list(K::INT), range).arity(2, 3),
];

fn range(args: &[View], env: &Env) -> Result<Datum> {
    let (first, last) = (i128::from(args[0].int()), i128::from(args[1].int()));
    let step = i128::from(args.get(2).map_or(1, |step| step.int()));
    if step == 0 {
        return Err(Fault::Value.error("the step of `range()` cannot be 0"));
    }
    let length =
        if (last - first).signum() == -step.signum() { 0 } else { (last - first) / step + 1 };
    let length = usize::try_from(length).unwrap_or(usize::MAX);
    env.pool.check_room(length.saturating_mul(DATUM_BYTES))?;
    let items = (0..length).map(|at| Datum::Int((first + at as i128 * step) as i64));
    Datum::list(items.collect(), &env.pool)
}
